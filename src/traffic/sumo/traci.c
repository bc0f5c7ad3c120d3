#include "traffic/sumo/traci.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

enum { LENGTH_BYTES = 4, MAX_MESSAGE_BYTES = 1 << 28, RECEIVE_BYTES = 1 << 16 };

static const double ALWAYS = -1073741824;  // as a subscription's beginning and end

static bool fail_connection(gw_error *err) {
    if (errno == EAGAIN)
        return gw_fail(err, GW_RUN_FAILED, "SUMO has not answered for %d s", GW_TRACI_SILENCE_LIMIT_S);
    return gw_fail(err, GW_RUN_FAILED, "the connection to SUMO broke: %s", strerror(errno));
}

bool gw_traci_open(gw_traci *traci, int socket, gw_error *err) {
    *traci = (gw_traci){.socket = socket};
    struct timeval limit = {.tv_sec = GW_TRACI_SILENCE_LIMIT_S};
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 || fail_connection(err);
}

void gw_traci_close(gw_traci *traci) {
    if (traci->socket >= 0) close(traci->socket);
    gw_text_free(&traci->requests);
    free(traci->replies);
    *traci = (gw_traci){.socket = -1};
}

// ---- Requests ----

static void add_byte(gw_traci *traci, uint8_t byte) {
    gw_text_add_bytes(&traci->requests, &byte, 1);
}

static void add_count(gw_traci *traci, size_t count) {
    uint32_t bits = htobe32((uint32_t)count);
    gw_text_add_bytes(&traci->requests, &bits, sizeof bits);
}

static void add_double(gw_traci *traci, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htobe64(bits);
    gw_text_add_bytes(&traci->requests, &bits, sizeof bits);
}

static void add_string(gw_traci *traci, const char *string) {
    add_count(traci, strlen(string));
    gw_text_add(&traci->requests, string);
}

static void begin_message(gw_traci *traci) {
    if (traci->in_message) return;
    traci->in_message = true;
    traci->message_at = traci->requests.length;
    add_count(traci, 0);
}

static void end_message(gw_traci *traci) {
    if (!traci->in_message) return;
    traci->in_message = false;
    traci->message_count++;
    uint32_t length = htobe32((uint32_t)(traci->requests.length - traci->message_at));
    if (!traci->requests.failed) memcpy(traci->requests.bytes + traci->message_at, &length, sizeof length);
}

static void begin_command(gw_traci *traci, uint8_t command, size_t payload_bytes) {
    begin_message(traci);
    size_t length = 2 + payload_bytes;
    add_byte(traci, length <= UINT8_MAX ? (uint8_t)length : 0);
    if (length > UINT8_MAX) add_count(traci, length + LENGTH_BYTES);
    add_byte(traci, command);
}

void gw_traci_get(gw_traci *traci, uint8_t command, uint8_t variable, gw_traci_string object) {
    begin_command(traci, command, 1 + LENGTH_BYTES + object.length);
    add_byte(traci, variable);
    add_count(traci, object.length);
    gw_text_add_bytes(&traci->requests, object.bytes, object.length);
}

void gw_traci_set(gw_traci *traci, uint8_t command, uint8_t variable, const char *object, const char *value) {
    begin_command(traci, command, 2 + 2 * LENGTH_BYTES + strlen(object) + strlen(value));
    add_byte(traci, variable);
    add_string(traci, object);
    add_byte(traci, GW_TRACI_STRING);
    add_string(traci, value);
}

void gw_traci_subscribe(gw_traci *traci, uint8_t command, const uint8_t *variables, size_t count) {
    begin_command(traci, command, 2 * sizeof(double) + LENGTH_BYTES + 1 + count);
    add_double(traci, ALWAYS);
    add_double(traci, ALWAYS);
    add_string(traci, "");
    add_byte(traci, (uint8_t)count);
    gw_text_add_bytes(&traci->requests, variables, count);
}

void gw_traci_step(gw_traci *traci, double until_s) {
    begin_command(traci, GW_TRACI_STEP, sizeof(double));
    add_double(traci, until_s);
    end_message(traci);
}

void gw_traci_load(gw_traci *traci, char *const *arguments) {
    size_t count = 0, payload_bytes = 1 + LENGTH_BYTES;
    for (; arguments[count]; count++) payload_bytes += LENGTH_BYTES + strlen(arguments[count]);
    begin_command(traci, GW_TRACI_LOAD, payload_bytes);
    add_byte(traci, GW_TRACI_STRINGS);
    add_count(traci, count);
    for (size_t i = 0; i < count; i++) add_string(traci, arguments[i]);
    end_message(traci);
}

void gw_traci_quit(gw_traci *traci) {
    begin_command(traci, GW_TRACI_CLOSE, 0);
    end_message(traci);
}

// ---- An exchange ----

typedef struct progress {
    size_t sent;
    size_t whole;     // bytes of the messages that have arrived, less their lengths
    size_t received;  // those, and then the start of the next message
    int messages;
} progress;

static uint32_t count_at(const uint8_t *bytes) {
    uint32_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return be32toh(bits);
}

static bool join_messages(gw_traci *traci, progress *done, gw_error *err) {
    size_t at = done->whole;
    while (done->received - at >= LENGTH_BYTES) {
        uint32_t length = count_at(traci->replies + at);
        if (length < LENGTH_BYTES || length > MAX_MESSAGE_BYTES || done->messages == traci->message_count)
            return gw_traci_finish(&(gw_traci_reader){.bad = true}, err);
        if (done->received - at < length) break;
        memmove(traci->replies + done->whole, traci->replies + at + LENGTH_BYTES, length - LENGTH_BYTES);
        done->whole += length - LENGTH_BYTES;
        done->messages++;
        at += length;
    }
    if (at > done->whole) memmove(traci->replies + done->whole, traci->replies + at, done->received - at);
    done->received -= at - done->whole;
    return true;
}

static bool receive_some(gw_traci *traci, progress *done, gw_error *err) {
    if (!gw_reserve((void *)&traci->replies, &traci->reply_capacity, done->received + RECEIVE_BYTES, 1, err))
        return false;
    ssize_t length =
        recv(traci->socket, traci->replies + done->received, traci->reply_capacity - done->received, 0);
    if (length == 0) return gw_fail(err, GW_RUN_FAILED, "SUMO closed the connection");
    if (length < 0) return errno == EINTR || fail_connection(err);
    done->received += (size_t)length;
    return join_messages(traci, done, err);
}

// SUMO reads no further while it cannot write, so a full socket is waited on in both directions.
static bool send_some(gw_traci *traci, progress *done, gw_error *err) {
    ssize_t length = send(traci->socket, traci->requests.bytes + done->sent,
                          traci->requests.length - done->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (length >= 0) done->sent += (size_t)length;
    if (length >= 0) return true;
    if (errno != EAGAIN) return fail_connection(err);
    struct pollfd watch = {traci->socket, POLLIN | POLLOUT, 0};
    if (poll(&watch, 1, 1000 * GW_TRACI_SILENCE_LIMIT_S) == 0) return fail_connection(err);
    return !(watch.revents & POLLIN) || receive_some(traci, done, err);
}

bool gw_traci_exchange(gw_traci *traci, gw_traci_reader *reader, gw_error *err) {
    end_message(traci);
    progress done = {0};
    bool ok = gw_text_check(&traci->requests, err);
    while (ok && done.sent < traci->requests.length) ok = send_some(traci, &done, err);
    while (ok && done.messages < traci->message_count) ok = receive_some(traci, &done, err);
    gw_text_clear(&traci->requests);
    traci->message_count = 0;
    *reader = (gw_traci_reader){.bad = !ok || done.received > done.whole};
    if (ok && done.whole > 0) {
        reader->at = traci->replies;
        reader->end = traci->replies + done.whole;
    }
    return ok;
}

// ---- Replies ----

// NULL if there are not so many.
static const uint8_t *take(gw_traci_reader *reader, size_t size_bytes) {
    reader->bad |= (size_t)(reader->end - reader->at) < size_bytes;
    if (reader->bad) return NULL;
    reader->at += size_bytes;
    return reader->at - size_bytes;
}

uint8_t gw_traci_byte(gw_traci_reader *reader) {
    const uint8_t *bytes = take(reader, 1);
    return bytes ? *bytes : 0;
}

void gw_traci_expect(gw_traci_reader *reader, uint8_t byte) {
    if (gw_traci_byte(reader) != byte) reader->bad = true;
}

int gw_traci_count(gw_traci_reader *reader) {
    const uint8_t *bytes = take(reader, LENGTH_BYTES);
    uint32_t count = bytes ? count_at(bytes) : 0;
    reader->bad |= count > MAX_MESSAGE_BYTES;
    return reader->bad ? 0 : (int)count;
}

double gw_traci_double(gw_traci_reader *reader) {
    const uint8_t *bytes = take(reader, sizeof(double));
    uint64_t bits = 0;
    if (bytes) memcpy(&bits, bytes, sizeof bits);
    bits = be64toh(bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    reader->bad |= !(fabs(value) <= 1e15);
    return reader->bad ? 0 : value;
}

gw_traci_string gw_traci_text(gw_traci_reader *reader) {
    size_t length = (size_t)gw_traci_count(reader);
    const uint8_t *bytes = take(reader, length);
    return bytes ? (gw_traci_string){(const char *)bytes, length} : (gw_traci_string){"", 0};
}

// What follows a command's length says how long it is, and SUMO's own figure is not always right.
static uint8_t open_command(gw_traci_reader *reader) {
    if (gw_traci_byte(reader) == 0) take(reader, LENGTH_BYTES);
    return gw_traci_byte(reader);
}

uint8_t gw_traci_status(gw_traci_reader *reader) {
    uint8_t command = open_command(reader), result = gw_traci_byte(reader);
    gw_traci_string words = gw_traci_text(reader);
    if (result != 0 && !reader->bad) reader->refusal = words;
    reader->bad |= result != 0;
    return command;
}

void gw_traci_answer(gw_traci_reader *reader, uint8_t command, uint8_t variable, uint8_t tag) {
    if (gw_traci_status(reader) != command || open_command(reader) != command + GW_TRACI_RESULT)
        reader->bad = true;
    gw_traci_expect(reader, variable);
    gw_traci_text(reader);
    gw_traci_expect(reader, tag);
}

void gw_traci_result(gw_traci_reader *reader, uint8_t command, size_t variable_count) {
    if (open_command(reader) != command + GW_TRACI_RESULT) reader->bad = true;
    gw_traci_text(reader);
    gw_traci_expect(reader, (uint8_t)variable_count);
}

void gw_traci_variable(gw_traci_reader *reader, uint8_t variable, uint8_t tag) {
    gw_traci_expect(reader, variable);
    gw_traci_expect(reader, 0);
    gw_traci_expect(reader, tag);
}

bool gw_traci_finish(const gw_traci_reader *reader, gw_error *err) {
    if (reader->refusal.length > 0) {
        return gw_fail(err, GW_RUN_FAILED, "SUMO refused a request: %.*s", (int)reader->refusal.length,
                       reader->refusal.bytes);
    }
    return (!reader->bad && reader->at == reader->end) ||
           gw_fail(err, GW_RUN_FAILED,
                   "SUMO's reply is not TraCI as greenwise knows it; use SUMO 1.15 or later");
}
