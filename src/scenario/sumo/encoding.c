#include "scenario/sumo/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

enum { INVALID = -1, INCOMPLETE = -2, MAX_CHARACTER_BYTES = 4, BYTE_VALUES = 256 };

typedef struct decoder {
    iconv_t converter;
    int lengths[BYTE_VALUES];  // of a character, by its first byte
} decoder;

// The code point, INVALID or INCOMPLETE.
static int decode(iconv_t converter, const char *bytes, size_t length) {
    unsigned char code[4] = {0};
    char *from = (char *)bytes, *to = (char *)code;
    size_t room = sizeof code;
    if (iconv(converter, &from, &length, &to, &room) == (size_t)-1)
        return errno == EINVAL ? INCOMPLETE : INVALID;
    (void)iconv(converter, NULL, NULL, &to, &room);  // some hold a letter back, in case an accent follows
    return code[2] << 16 | code[1] << 8 | code[0];
}

static int convert(void *context, const char *bytes) {
    const decoder *own = context;
    int code = decode(own->converter, bytes, (size_t)own->lengths[(unsigned char)bytes[0]]);
    return code < 0 ? INVALID : code;
}

static void release(void *context) {
    (void)iconv_close(((decoder *)context)->converter);
    free(context);
}

static int describe(void *unused, const char *name, XML_Encoding *encoding) {
    (void)unused;
    // Python's XML writers spell it so, which GNU libiconv does not know.
    if (strcasecmp(name, "utf8") == 0) name = "UTF-8";
    decoder *own = malloc(sizeof *own);
    if (own) own->converter = iconv_open("UTF-32LE", name);
    if (!own || (intptr_t)own->converter == -1) {
        free(own);
        return XML_STATUS_ERROR;
    }
    *encoding = (XML_Encoding){.data = own, .convert = convert, .release = release};
    for (int first = 0; first < BYTE_VALUES; first++) {
        // 0xa1 may follow a first byte in UTF-8 and in the East Asian encodings alike.
        const char bytes[MAX_CHARACTER_BYTES] = {(char)first, '\xa1', '\xa1', '\xa1'};
        int length = 1, code = decode(own->converter, bytes, 1);
        while (code == INCOMPLETE && length < MAX_CHARACTER_BYTES)
            code = decode(own->converter, bytes, (size_t)++length);
        own->lengths[first] = length;
        encoding->map[first] = length > 1 ? -length : code;
    }
    return XML_STATUS_OK;
}

void gw_xml_allow_any_encoding(XML_Parser parser) {
    XML_SetUnknownEncodingHandler(parser, describe, NULL);
}
