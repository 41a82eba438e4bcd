/* What orix_update.c needs of orix_crossing.c. */

#ifndef ORIX_CROSSING_H
#define ORIX_CROSSING_H

#include <stdint.h>

/* Where a module keeps its world. */
typedef struct {
  uint32_t address, first_column, capacity, world_bytes, record_bytes;
} orix_layout;

/* The head of a crossing in an image. Its heirs and its steps follow. */
typedef struct {
  orix_layout from, to;
  uint32_t has_ratchet, types, steps;
} orix_crossing;

typedef struct {
  uint32_t flash_bytes, page_bytes, write_bytes;
} orix_geometry;

typedef struct {
  orix_geometry geometry;
  uint32_t crossing;       /* its address in flash */
  uint32_t from, to;       /* those of the two log areas; the second is blank */
  const uint8_t *memory;   /* the old module's, with its frame sealed */
  uint32_t memory_bytes;
  const uint32_t *opening; /* the 15 words of the new module's `open` that a log's identity covers */
  int is_urgent;           /* the old module has trapped, so the change may open a gap, or go on in one */
} orix_passage;

typedef enum { ORIX_DONE, ORIX_LATER, ORIX_UNFIT } orix_outcome;

orix_outcome orix_cross(const orix_passage *passage);

uint32_t orix_ring_bytes(const orix_geometry *geometry, const orix_layout *layout, uint32_t has_ratchet);

void orix_read_words(uint32_t address, void *to, uint32_t bytes);

/* Whether the record at `at` was written whole with this seed, and lies before `end`. */
int orix_is_record(uint32_t at, uint32_t seed, uint32_t end);

void orix_write_record(uint32_t at, uint32_t seed, const uint32_t *content, uint32_t bytes, uint32_t write_bytes);

#endif
