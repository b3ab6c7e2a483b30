#include <stdio.h>

typedef struct cart { int size; } cart_t;
enum state { OPEN };

/* Puts an item in. */
static char *
add(cart_t *cart) { return 0; }

int run(void) { return add(0) != 0; }
