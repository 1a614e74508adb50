// What both languages share. `index` is a constant, once the functions that pass it are inlined.
#define TICKET(c) TABLE_WORD(c, 4 * PARAMETER_QUADS)
#if PUSHED_WORDS > 0
#define PARAMETER(c, index)                                                               \
  (to_uint(index) < to_uint(PUSHED_WORDS) ? PUSHED_WORD(c, min(to_uint(index), to_uint(PUSHED_WORDS - 1))) \
                                          : TABLE_WORD(c, index))
#else
#define PARAMETER TABLE_WORD
#endif
