// What the docs' blocks of C++ take for granted. test_docs.py compiles them after this.
#pragma once

#include <tercet/opencl.hpp>
#include <tercet/tercet.hpp>

using namespace tercet;

extern Device gpu;
extern Graph graph;
extern Session session;
extern Tensor a, b, c, x, frame, result, offsets, columns, values, token_scores, sentence_offsets;
extern std::int64_t part, parts, height, width, h, w, row_bytes, classes;
extern void *pixels, *scores;
extern cl_context context;
extern cl_command_queue queue;
extern cl_mem frame_mem, result_mem;
