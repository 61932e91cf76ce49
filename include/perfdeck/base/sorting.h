/* Sorting rows by their indexes, so that no column has to move, and searching what is sorted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stably sorts `indexes` by rising keys[index]; in linear time if they are nearly in order. */
void sort_indexes_by_key(uint32_t *indexes, size_t count, const int64_t *keys);

/* Stably sorts `indexes` by groups[index], each below `group_count`. Returns where each group
 * starts, and the end: group_count + 1 positions to g_free(). */
uint32_t *sort_indexes_by_group(uint32_t *indexes, size_t count, const uint32_t *groups,
                                uint32_t group_count);

/* 0, 1, 2... to g_free(). */
uint32_t *indexes_new(size_t count);

/* The position of the first of the sorted `values` that is at least `wanted`, or `count`. */
size_t lower_bound(const int64_t *values, size_t count, int64_t wanted);

/* The same, and faster the nearer `guess` is. */
size_t lower_bound_near(const int64_t *values, size_t count, int64_t wanted, size_t guess);
