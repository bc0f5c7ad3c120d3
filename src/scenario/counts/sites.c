#include "scenario/counts/sites.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/unicode.h"
#include "scenario/counts/survey.h"

// Whatever the case and accents of either.
static bool holds(const char *name, const char *part) {
    char readable[GW_MAX_CELL_BYTES + 1];
    gw_copy_name(readable, sizeof readable, name);
    char *plain_name = gw_normal_text(readable, strlen(readable), true);
    char *plain_part = gw_normal_text(part, strlen(part), true);
    bool found = strcasestr(name, part) || (plain_name && plain_part && strstr(plain_name, plain_part));
    free(plain_name);
    free(plain_part);
    return found;
}

static void fail_listing(const char *const *names, int count, const char *wanted, int matches,
                         gw_error *err) {
    enum { LIST_BYTES = 600 };
    gw_text list = {0};
    int unlisted = 0;
    for (int i = 0; i < count; i++) {
        if (matches && !holds(names[i], wanted)) continue;
        char name[100];
        gw_copy_name(name, sizeof name, names[i]);
        if (list.length < LIST_BYTES)
            gw_text_addf(&list, "%s\"%s\"", list.length ? ", " : "", name);
        else
            unlisted++;
    }
    if (unlisted) gw_text_addf(&list, " and %d more", unlisted);
    if (!wanted) {
        gw_error_set(err, GW_BAD_INPUT, "holds %d sites; give --site with part of a name or its id: %s",
                     count, gw_text_string(&list));
    } else {
        gw_error_set(err, GW_BAD_INPUT, "--site \"%.100s\" fits %s; choose from %s", wanted,
                     matches ? "several sites" : "no site", gw_text_string(&list));
    }
    gw_text_free(&list);
}

int gw_choose_site(const char *const *names, int count, const char *wanted, gw_error *err) {
    if (!wanted && count == 1) return 0;
    int found = -1, matches = 0;
    bool is_number = wanted && !wanted[strspn(wanted, "0123456789")];
    for (int i = 0; wanted && i < count; i++) {
        size_t length = strlen(wanted);
        if (strncasecmp(names[i], wanted, length) == 0 && (!names[i][length] || names[i][length] == ':'))
            return i;
        if (!is_number && holds(names[i], wanted)) found = i, matches++;
    }
    if (matches == 1) return found;
    fail_listing(names, count, wanted, matches, err);
    return -1;
}

static bool has_id(const gw_survey *survey, const gw_count_row *row, const char *wanted) {
    const gw_count_header *header = &survey->headers[row->header];
    for (int i = 0; i < header->id_columns; i++) {
        if (strcasecmp(gw_book_cell(survey->book, row->row, header->ids[i]), wanted) == 0) return true;
    }
    return false;
}

typedef enum match_by { BY_NAME, BY_ID, BY_SHEET } match_by;

static bool matches(const gw_survey *survey, const gw_count_row *row, match_by by, int site) {
    const char *wanted = survey->def->site;
    if (by == BY_NAME) return row->site == site;
    return by == BY_ID ? has_id(survey, row, wanted)
                       : strcasecmp(gw_book_sheet_name(survey->book, row->row), wanted) == 0;
}

// Returns false, and changes nothing, unless the rows that match are of one site.
static bool keep_rows(gw_survey *survey, match_by by, int site) {
    int found = -1, kept = 0;
    for (int i = 0; i < survey->row_count; i++) {
        if (!matches(survey, &survey->rows[i], by, site)) continue;
        if (found >= 0 && survey->rows[i].site != found) return false;
        found = survey->rows[i].site;
    }
    if (found < 0) return false;
    for (int i = 0; i < survey->row_count; i++) {
        if (matches(survey, &survey->rows[i], by, site)) survey->rows[kept++] = survey->rows[i];
    }
    survey->row_count = kept;
    gw_intersection *junction = &survey->counts->junction;
    const char *name = *survey->sites[found] || !survey->def->site ? survey->sites[found] : survey->def->site;
    gw_copy_name(junction->site, sizeof junction->site, name);
    return true;
}

bool gw_survey_choose_site(gw_survey *survey, gw_error *err) {
    const char *wanted = survey->def->site;
    int site = gw_choose_site(survey->sites, survey->site_count, wanted, err);
    if (site >= 0) return keep_rows(survey, BY_NAME, site);
    if (wanted && (keep_rows(survey, BY_ID, -1) || keep_rows(survey, BY_SHEET, -1))) return true;
    bool unnamed = survey->site_count == 1 && !*survey->sites[0] && survey->book->sheet_count <= 1;
    return unnamed && keep_rows(survey, BY_NAME, 0);
}
