// SUMO reads XML in any encoding that a file declares, such as "utf8" or "windows-1252". Expat knows four.
#ifndef GW_SCENARIO_SUMO_ENCODING_H
#define GW_SCENARIO_SUMO_ENCODING_H

#include <expat.h>

// Has the parser leave the others to iconv.
void gw_xml_allow_any_encoding(XML_Parser parser);

#endif
