#include "vision/track/assignment.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

// After the real columns comes a spare one for each row.
typedef struct column {
    int row;  // or -1
    double price;
    double distance;  // from the row being added
    int before;       // on the path there; -1 for that row itself
    bool reached;
} column;

typedef struct problem {
    const float *costs;
    int real_count, count;
    column *columns;
} problem;

static double priced_cost(const problem *p, int row, int c) {
    if (c >= p->real_count) return c - p->real_count == row ? -p->columns[c].price : INFINITY;
    float cost = p->costs[(size_t)row * p->real_count + c];
    return cost < 0 ? cost - p->columns[c].price : INFINITY;
}

// Dijkstra's search, to the nearest free column.
static int find_path(const problem *p, int new_row) {
    column *columns = p->columns;
    for (int c = 0; c < p->count; c++) {
        columns[c].distance = INFINITY;
        columns[c].reached = false;
    }
    for (int at = -1;;) {
        int row = at < 0 ? new_row : columns[at].row, nearest = p->real_count + new_row;
        double start = at < 0 ? 0 : columns[at].distance - priced_cost(p, row, at);
        for (int c = 0; c < p->count; c++) {
            if (columns[c].reached) continue;
            double distance = start + priced_cost(p, row, c);
            if (distance < columns[c].distance) {
                columns[c].distance = distance;
                columns[c].before = at;
            }
            if (columns[c].distance < columns[nearest].distance) nearest = c;
        }
        if (columns[nearest].row < 0) return nearest;
        columns[nearest].reached = true;
        at = nearest;
    }
}

bool gw_assign(int *column_of, const float *costs, int rows, int columns, gw_error *err) {
    problem p = {costs, columns, columns + rows, gw_alloc((size_t)columns + rows, sizeof(column), err)};
    if (!p.columns) return false;
    column *all = p.columns;
    for (int c = 0; c < p.count; c++) all[c].row = -1;
    for (int row = 0; row < rows; row++) {
        int end = find_path(&p, row);
        for (int c = 0; c < p.count; c++) {
            if (all[c].reached) all[c].price += all[c].distance - all[end].distance;
        }
        for (int c = end; c >= 0; c = all[c].before)
            all[c].row = all[c].before < 0 ? row : all[all[c].before].row;
        column_of[row] = -1;
    }
    for (int c = 0; c < columns; c++) {
        if (all[c].row >= 0) column_of[all[c].row] = c;
    }
    free(all);
    return true;
}
