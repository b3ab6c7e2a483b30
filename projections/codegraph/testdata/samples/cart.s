.include "money.inc"
LIMIT = 4

# Puts an item in.
cart_add:
    movl $1, %eax
.Ldone:
    ret

run: call cart_add  /* once */
    ret
