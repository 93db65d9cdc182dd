CFLAGS ?= -O2 -g -Wall -Wextra

# msgpack-c took a new name in its version 6, and distributions ship both.
MSGPACK := $(shell pkg-config --cflags --libs msgpack-c 2>/dev/null \
	|| pkg-config --cflags --libs msgpack 2>/dev/null \
	|| echo -lmsgpackc)

ifeq ($(OS),Windows_NT)
LDLIBS += -lws2_32
endif

bot: $(wildcard *.c *.h) Makefile
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(MSGPACK) $(LDLIBS) -lm

.PHONY: clean
clean:
	rm -f bot bot.exe
