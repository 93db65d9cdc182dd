/* What a strategy is given. Its strings and arrays last until the call returns.
 * In Go Fish a rank is one of "A23456789TJQK", and a card is a rank and a suit: "QH". */

#ifndef BOT_H
#define BOT_H

#include <msgpack.h>
#include <stdbool.h>

/* Any part of a message, such as a game's view. What is missing or nil reads as empty, 0 or false. */
typedef msgpack_object Value;
Value get(Value map, const char *key);
Value item(Value array, int index);
int length(Value array);
int number(Value value);
bool flag(Value value);
const char *text(Value value);

enum { MAX_SEATS = 6, MAX_CARDS = 52 };

/* Cards or ranks, each a string. Empty where you may not see them. */
typedef struct {
    int size;
    char at[MAX_CARDS][3];
} Cards;

/* Asks the seat `target` for a rank or a card. In other games, they are a move's number and its text. */
typedef struct {
    int target;
    const char *what;
} Move;

typedef struct {
    const char *game;
    int seat, players;
    unsigned seed;
} Start;

typedef enum { DEAL, ASK, DRAW, SET, OUT, FORFEIT, TOLD } EventType;

typedef struct {
    EventType type;
    int seat;
    int count;    /* DEAL */
    Cards cards;  /* DEAL, ASK (empty on a miss), SET */
    int target;   /* ASK */
    char what[3]; /* ASK */
    char card[3]; /* DRAW; "" if you may not see it */
    bool lucky;   /* DRAW */
    int source;   /* SET: whose hand it left */
    const char *text; /* TOLD, which other games have in place of Go Fish's events */
    Value data;       /* TOLD */
} Event;

/* The table when you are to move. */
typedef struct {
    int number, seat, players;
    int time_ms; /* -1 with no clock */
    int legal_count;
    const Move *legal;
    /* In Go Fish: */
    Cards hands[MAX_SEATS], sets[MAX_SEATS];
    int counts[MAX_SEATS], scores[MAX_SEATS], pond;
    /* In other games: */
    const char *text;
    Value view;
} Turn;

/* These are in strategy.c. */
extern const int CONCURRENCY;
typedef struct Strategy Strategy;
Strategy *strategy_new(const Start *start);
void strategy_observe(Strategy *self, const Event *event);
Move strategy_choose(Strategy *self, const Turn *turn);
void strategy_free(Strategy *self);

#endif
