// For GpuCapabilities::subgroups.
#define HAS_SUBGROUPS
#define SUBGROUP_SIZE get_max_sub_group_size()
#define shuffle_xor(word, mask) sub_group_shuffle_xor(word, mask)
