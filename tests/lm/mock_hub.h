// A Hugging Face Hub on the loopback interface, with the one model "acme/tiny". As on the real one,
// weights redirect to storage elsewhere (a second port), and other files to a path on the same host.
#ifndef GW_TESTS_MOCK_HUB_H
#define GW_TESTS_MOCK_HUB_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct mock_file {
    const char *name, *body, *etag;
} mock_file;

typedef struct mock_hub {
    // Set these between requests.
    const mock_file *_Atomic files;       // ends with {0}
    const char *_Atomic commit;           // of the branches "main" and "refs/pr/1"
    const char *_Atomic token;            // if set, the model is gated
    atomic_int refusals, refusal_status;  // the next requests get this status; with status 0, silence
    atomic_int cuts;                      // the next downloads from storage stop half way
    atomic_bool ignores_ranges;
    // What it has seen.
    atomic_int requests, downloads, storage_bytes, tokens_at_storage;

    char url[32];
    int sockets[2], ports[2];  // the Hub's, and the storage's
    atomic_bool stopping;
    pthread_t thread;
} mock_hub;

void mock_hub_start(mock_hub *hub);

// Its ports then refuse connections. Stopping it twice is harmless.
void mock_hub_stop(mock_hub *hub);

#endif
