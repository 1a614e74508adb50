// For GpuCapabilities::subgroups.
#extension GL_KHR_shader_subgroup_shuffle : require
#define HAS_SUBGROUPS
#define SUBGROUP_SIZE gl_SubgroupSize
#define shuffle_xor(word, mask) subgroupShuffleXor(word, mask)
