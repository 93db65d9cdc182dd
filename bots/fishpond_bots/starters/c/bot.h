/* What a strategy is given. A rank is one of "A23456789TJQK", and a card is a rank and a suit: "QH". */

#ifndef BOT_H
#define BOT_H

#include <stdbool.h>

enum { MAX_SEATS = 6, MAX_CARDS = 52, MAX_MOVES = MAX_SEATS * MAX_CARDS };

/* Cards or ranks, each a string. Empty where you may not see them. */
typedef struct {
    int size;
    char at[MAX_CARDS][3];
} Cards;

/* Asks the seat `target` for a rank, or in go-fish-suits for a card. */
typedef struct {
    int target;
    char what[3];
} Move;

typedef struct {
    char game[128];
    int seat, players;
    unsigned seed;
} Start;

typedef enum { DEAL, ASK, DRAW, SET, OUT, FORFEIT } EventType;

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
} Event;

/* The table when you are to move. */
typedef struct {
    int number, seat, players, pond;
    int time_ms; /* -1 with no clock */
    Cards hands[MAX_SEATS], sets[MAX_SEATS];
    int counts[MAX_SEATS], scores[MAX_SEATS];
    int legal_count;
    Move legal[MAX_MOVES];
} Turn;

/* These are in strategy.c. */
extern const int CONCURRENCY;
typedef struct Strategy Strategy;
Strategy *strategy_new(const Start *start);
void strategy_observe(Strategy *self, const Event *event);
Move strategy_choose(Strategy *self, const Turn *turn);
void strategy_free(Strategy *self);

#endif
