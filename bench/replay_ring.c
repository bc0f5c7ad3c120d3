// Times an insert into DDR's replay ring and a draw from it, against a deque of the same capacity.
//
//     build/replay_ring
//
// Each deque holds its items in blocks that come and go. One finds a block through a table, as C++'s does;
// the other by walking from the nearer end, as Python's does. A draw reads the whole sequence.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "train/ddr/replay.h"

enum { BLOCK_ITEMS = 64, OPERATIONS = 200000, REPEATS = 5 };
enum { RING, INDEXED_DEQUE, LINKED_DEQUE, KINDS };

typedef struct block {
    struct block *older, *newer;
    gw_ddr_sequence *items[BLOCK_ITEMS];
} block;

// Item n is in block n / BLOCK_ITEMS.
typedef struct deque {
    int capacity, first, end;
    block *oldest, *newest;
    block **table;  // by block, modulo table_size
    int table_size;
} deque;

static void *must(void *memory) {
    if (!memory) abort();
    return memory;
}

static void pop_oldest(deque *d) {
    free(d->oldest->items[d->first++ % BLOCK_ITEMS]);
    if (d->first % BLOCK_ITEMS && d->first < d->end) return;
    block *spent = d->oldest;
    d->oldest = spent->newer;
    free(spent);
}

static void push(deque *d, const gw_ddr_sequence *sequence) {
    if (d->end - d->first == d->capacity) pop_oldest(d);
    if (d->end % BLOCK_ITEMS == 0) {
        block *added = d->table[d->end / BLOCK_ITEMS % d->table_size] = must(calloc(1, sizeof *added));
        added->older = d->newest;
        *(d->newest ? &d->newest->newer : &d->oldest) = added;
        d->newest = added;
    }
    gw_ddr_sequence *copy = d->newest->items[d->end++ % BLOCK_ITEMS] = must(malloc(sizeof *copy));
    *copy = *sequence;
}

static const gw_ddr_sequence *draw(const deque *d, bool indexed, gw_random *random) {
    int item = d->first + gw_random_below(random, d->end - d->first), number = item / BLOCK_ITEMS;
    if (indexed) return d->table[number % d->table_size]->items[item % BLOCK_ITEMS];
    int after = number - d->first / BLOCK_ITEMS, before = (d->end - 1) / BLOCK_ITEMS - number;
    const block *at = after < before ? d->oldest : d->newest;
    for (int i = 0; i < (after < before ? after : before); i++) at = after < before ? at->newer : at->older;
    return at->items[item % BLOCK_ITEMS];
}

static double cpu_ns(void) {
    return 1e9 * (double)clock() / CLOCKS_PER_SEC;
}

static uint64_t read_whole(const gw_ddr_sequence *sequence) {
    uint64_t sum = 0;
    for (size_t at = 0; at < sizeof *sequence; at += 64) sum += ((const uint8_t *)sequence)[at];
    return sum;
}

// Prints the best of several times, once the memory is full.
static void measure(int kind, int capacity) {
    static const char *const names[] = {"ring", "indexed deque", "linked deque"};
    gw_error err;
    gw_ddr_replay ring;
    if (!gw_ddr_replay_init(&ring, capacity, &err)) abort();
    deque d = {.capacity = capacity, .table_size = capacity / BLOCK_ITEMS + 2};
    d.table = (block **)must(calloc(d.table_size, sizeof *d.table));
    gw_ddr_sequence sequence = {0};
    gw_random random = {0};
    uint64_t checksum = 0;
    double insert_ns = 1e9, draw_ns = 1e9;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double started_ns = cpu_ns();
        for (int i = 0; i < OPERATIONS; i++) {
            sequence.junction.watched = i;
            kind == RING ? gw_ddr_replay_add(&ring, &sequence) : push(&d, &sequence);
        }
        double inserted_ns = cpu_ns();
        for (int i = 0; i < OPERATIONS; i++)
            checksum += read_whole(kind == RING ? gw_ddr_replay_draw(&ring, &random)
                                                : draw(&d, kind == INDEXED_DEQUE, &random));
        insert_ns = fmin(insert_ns, (inserted_ns - started_ns) / OPERATIONS);
        draw_ns = fmin(draw_ns, (cpu_ns() - inserted_ns) / OPERATIONS);
    }
    printf("%8d  %-13s  %9.0f  %7.0f  %9.1f\n", capacity, names[kind], insert_ns, draw_ns,
           (double)checksum / (REPEATS * OPERATIONS));
    while (d.first < d.end) pop_oldest(&d);
    free((void *)d.table);
    free(ring.sequences);
}

int main(void) {
    printf("capacity  memory         insert ns  draw ns  mean read\n");
    for (int capacity = 8192; capacity <= 131072; capacity *= 16) {
        for (int kind = 0; kind < KINDS; kind++) measure(kind, capacity);
    }
    return 0;
}
