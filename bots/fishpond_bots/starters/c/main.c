/* Talks to the server, and keeps one Strategy for each running match. */

#define _POSIX_C_SOURCE 200809L

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#define close closesocket
#undef OUT /* bot.h needs the name */
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bot.h"

typedef struct Match {
    char *id;
    int players;
    Strategy *strategy;
    struct Match *next;
} Match;

static Match *matches;
static int server;
static msgpack_sbuffer outbox;
static msgpack_packer packer;
static msgpack_zone *scratch; /* freed with the message that is being handled */

static void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* Reading values. */

static void *borrow(size_t size) {
    void *memory = msgpack_zone_malloc(scratch, size);
    if (!memory) fail("out of memory");
    return memory;
}

const char *text(Value value) {
    if (value.type != MSGPACK_OBJECT_STR) return "";
    char *copy = memcpy(borrow(value.via.str.size + 1), value.via.str.ptr, value.via.str.size);
    copy[value.via.str.size] = '\0';
    return copy;
}

static bool is(Value value, const char *word) {
    size_t size = strlen(word);
    return value.type == MSGPACK_OBJECT_STR && value.via.str.size == size && !memcmp(value.via.str.ptr, word, size);
}

Value get(Value map, const char *key) {
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (is(map.via.map.ptr[i].key, key)) return map.via.map.ptr[i].val;
    return (Value){.type = MSGPACK_OBJECT_NIL};
}

int length(Value array) { return array.type == MSGPACK_OBJECT_ARRAY ? (int)array.via.array.size : 0; }

Value item(Value array, int i) {
    return i >= 0 && i < length(array) ? array.via.array.ptr[i] : (Value){.type = MSGPACK_OBJECT_NIL};
}

int number(Value value) {
    bool whole = value.type == MSGPACK_OBJECT_POSITIVE_INTEGER || value.type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
    return whole ? (int)value.via.i64 : 0;
}

bool flag(Value value) { return value.type == MSGPACK_OBJECT_BOOLEAN && value.via.boolean; }

static void copy_text(char *into, size_t room, Value value) { snprintf(into, room, "%s", text(value)); }

static void copy_cards(Cards *into, Value array) {
    for (into->size = 0; into->size < length(array) && into->size < MAX_CARDS; into->size++)
        copy_text(into->at[into->size], sizeof into->at[0], item(array, into->size));
}

/* Writing messages. A frame is a 4-byte big-endian length, then one msgpack map. */

static void put_text(const char *word) {
    msgpack_pack_str(&packer, strlen(word));
    msgpack_pack_str_body(&packer, word, strlen(word));
}

static void put_text_field(const char *key, const char *value) {
    put_text(key);
    put_text(value);
}

static void put_number_field(const char *key, int value) {
    put_text(key);
    msgpack_pack_int(&packer, value);
}

static void begin_message(const char *type, int fields) {
    msgpack_sbuffer_clear(&outbox);
    msgpack_sbuffer_write(&outbox, "size", 4); /* room for the length */
    msgpack_pack_map(&packer, (size_t)fields + 1);
    put_text_field("type", type);
}

/* If the write fails, the next read finds out why. */
static void send_message(void) {
    uint32_t size = htonl((uint32_t)outbox.size - 4);
    memcpy(outbox.data, &size, 4);
    for (size_t at = 0; at < outbox.size;) {
        long sent = send(server, outbox.data + at, outbox.size - at, 0);
        if (sent <= 0) return;
        at += (size_t)sent;
    }
}

/* Playing. */

static Match **find_match(Value id) {
    Match **link = &matches;
    while (*link && !is(id, (*link)->id)) link = &(*link)->next;
    return link;
}

static void forget_match(Value id) {
    Match **link = find_match(id), *match = *link;
    if (!match) return;
    *link = match->next;
    strategy_free(match->strategy);
    free(match->id);
    free(match);
}

static void start_match(Value message) {
    Start start = {
        .game = text(get(message, "game")),
        .seat = number(get(message, "seat")),
        .players = length(get(message, "names")),
        .seed = (unsigned)number(get(message, "seed")),
    };
    /* After a lost connection `start` comes again, and then the whole history. */
    Value id = get(message, "match");
    forget_match(id);
    Match *match = malloc(sizeof *match);
    char *copy = strdup(text(id));
    if (!match || !copy) fail("out of memory");
    *match = (Match){copy, start.players, strategy_new(&start), matches};
    matches = match;
}

static void observe(Match *match, Value value) {
    static const char *const TYPES[] = {"deal", "ask", "draw", "set", "out", "forfeit", "told"};
    for (EventType type = DEAL; type <= TOLD; type++) {
        if (!is(get(value, "type"), TYPES[type])) continue;
        Event event = {
            .type = type,
            .seat = number(get(value, "seat")),
            .count = number(get(value, "count")),
            .target = number(get(value, "target")),
            .lucky = flag(get(value, "lucky")),
            .source = number(get(value, "source")),
            .text = text(get(value, "text")),
            .data = get(value, "data"),
        };
        copy_cards(&event.cards, get(value, "cards"));
        copy_text(event.what, sizeof event.what, get(value, "what"));
        copy_text(event.card, sizeof event.card, get(value, "card"));
        strategy_observe(match->strategy, &event);
    }
}

static void take_turn(Match *match, Value message) {
    Value legal = get(message, "legal"), time_ms = get(message, "time_ms");
    Move *moves = borrow(sizeof(Move) * (size_t)length(legal));
    for (int i = 0; i < length(legal); i++)
        moves[i] = (Move){number(item(item(legal, i), 0)), text(item(item(legal, i), 1))};
    Turn turn = {
        .number = number(get(message, "turn")),
        .seat = number(get(message, "seat")),
        .players = match->players,
        .pond = number(get(message, "pond")),
        .time_ms = time_ms.type == MSGPACK_OBJECT_NIL ? -1 : number(time_ms),
        .legal_count = length(legal),
        .legal = moves,
        .text = text(get(message, "text")),
        .view = get(message, "view"),
    };
    for (int seat = 0; seat < turn.players && seat < MAX_SEATS; seat++) {
        copy_cards(&turn.hands[seat], item(get(message, "hands"), seat));
        copy_cards(&turn.sets[seat], item(get(message, "sets"), seat));
        turn.counts[seat] = number(item(get(message, "counts"), seat));
        turn.scores[seat] = number(item(get(message, "scores"), seat));
    }

    Move move = strategy_choose(match->strategy, &turn);
    begin_message("move", 3);
    put_text_field("match", match->id);
    put_number_field("turn", turn.number);
    put_text("move");
    msgpack_pack_array(&packer, 2);
    msgpack_pack_int(&packer, move.target);
    put_text(move.what);
    send_message();
}

/* Any other type of message is skipped: later servers will send more of them. */
static void handle(Value message) {
    Value type = get(message, "type"), events = get(message, "events");
    Match *match = *find_match(get(message, "match"));
    if (is(type, "start")) {
        start_match(message);
    } else if (match && (is(type, "events") || is(type, "turn"))) {
        for (int i = 0; i < length(events); i++) observe(match, item(events, i));
        if (is(type, "turn")) take_turn(match, message);
    } else if (is(type, "end")) {
        forget_match(get(message, "match"));
    } else if (is(type, "done")) {
        exit(0);
    } else if (is(type, "error")) {
        fprintf(stderr, "%s: %s\n", text(get(message, "code")), text(get(message, "message")));
        if (flag(get(message, "fatal"))) exit(1);
    }
}

/* Both return false once the server has closed the connection. */

static bool read_exactly(void *into, size_t size) {
    static char inbox[1 << 16];
    static long next, end;
    for (size_t at = 0; at < size; at++) {
        if (next == end) {
            next = 0;
            if ((end = recv(server, inbox, sizeof inbox, 0)) <= 0) return false;
        }
        ((char *)into)[at] = inbox[next++];
    }
    return true;
}

static bool receive(void) {
    uint32_t size;
    if (!read_exactly(&size, sizeof size)) return false;
    size = ntohl(size);
    char *body = malloc(size);
    if (!body) fail("out of memory");
    bool whole = read_exactly(body, size);
    if (whole) {
        msgpack_unpacked message;
        msgpack_unpacked_init(&message);
        if (msgpack_unpack_next(&message, body, size, NULL) <= 0) fail("a frame is not msgpack");
        handle(message.data);
        msgpack_zone_clear(scratch);
        msgpack_unpacked_destroy(&message);
    }
    free(body);
    return whole;
}

static int connect_to(const char *host, const char *port) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found = NULL;
    int connection = -1, yes = 1;
    if (getaddrinfo(host, port, &hints, &found) != 0) fail("FISHPOND_HOST and FISHPOND_PORT name no address");
    for (struct addrinfo *at = found; at && connection < 0; at = at->ai_next) {
        connection = socket(at->ai_family, at->ai_socktype, at->ai_protocol);
        if (connection >= 0 && connect(connection, at->ai_addr, at->ai_addrlen) != 0) {
            close(connection);
            connection = -1;
        }
    }
    freeaddrinfo(found);
    if (connection < 0) {
        fprintf(stderr, "can't connect to %s:%s\n", host, port);
        exit(1);
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, (const char *)&yes, sizeof yes);
    return connection;
}

int main(void) {
#ifdef _WIN32
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
#else
    signal(SIGPIPE, SIG_IGN);
#endif
    setvbuf(stdout, NULL, _IONBF, 0); /* so that what you printf shows at once, and before a crash */
    server = connect_to(setting("FISHPOND_HOST", "127.0.0.1"), setting("FISHPOND_PORT", "7452"));
    if (!(scratch = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE))) fail("out of memory");
    msgpack_sbuffer_init(&outbox);
    msgpack_packer_init(&packer, &outbox, msgpack_sbuffer_write);

    const char *token = setting("FISHPOND_TOKEN", NULL);
    begin_message("hello", token ? 3 : 2);
    put_number_field("protocol", 1);
    put_text_field("name", setting("FISHPOND_NAME", "c-bot"));
    if (token) put_text_field("token", token);
    send_message();
    begin_message("queue", 1);
    put_number_field("concurrency", CONCURRENCY);
    send_message();

    while (receive()) continue;
    return 0;
}
