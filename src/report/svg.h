/* The pictures of the HTML report. Their colours come from its style sheet. */
#ifndef BC_REPORT_SVG_H
#define BC_REPORT_SVG_H

#include "model/remap.h"
#include "report/picture.h"

/* Lanes above, banks below, and each bank's queue beneath it. */
void bc_svg_banks(GString *out, const struct bc_picture *picture, uint64_t lanes);
void bc_svg_sectors(GString *out, const struct bc_picture *picture);
/* The array's elements coloured by their bank under `remap`, with those of the request marked.
 * `picture` has the addresses from before the map. */
void bc_svg_tile(GString *out, const json_t *site, const struct bc_picture *picture,
                 const struct bc_remap *remap);
/* The ideal and the excess cost on each target. */
void bc_svg_targets(GString *out, const json_t *group, bool banked);

#endif
