// For a token's one row, a dispatch to round it would cost more than each group's doing so for itself.
#define IS_SHARED
#define ROW_AT (4u * GROUP_SIZE)

INLINED void share_rounded(Context c, uint at, uint4 words) {
  SHARED_WORD(c, ROW_AT + 4u * at) = words.x;
  SHARED_WORD(c, ROW_AT + 4u * at + 1u) = words.y;
  SHARED_WORD(c, ROW_AT + 4u * at + 2u) = words.z;
  SHARED_WORD(c, ROW_AT + 4u * at + 3u) = words.w;
}

INLINED uint4 rounded_at(Context c, uint at) {
  return make_uint4(SHARED_WORD(c, ROW_AT + 4u * at), SHARED_WORD(c, ROW_AT + 4u * at + 1u),
                    SHARED_WORD(c, ROW_AT + 4u * at + 2u), SHARED_WORD(c, ROW_AT + 4u * at + 3u));
}

#define STORE_ROUNDED share_rounded
#include "quantized/span.shader"
