// Decision logs as fine-tuning data: a chat of one question and one answer on each line.
#ifndef GW_REPORT_CHAT_EXPORT_H
#define GW_REPORT_CHAT_EXPORT_H

#include <jansson.h>

#include "base/text.h"

// Writes chats.jsonl and summary.json to a new or empty folder, and returns the summary. Each of logs[count]
// is a decisions.jsonl or its folder.
json_t *gw_export_chats(const char *const *logs, int count, const char *folder, gw_error *err);

void gw_export_text(gw_text *text, const json_t *summary);

#endif
