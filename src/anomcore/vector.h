/* The inner steps that have an AVX2 form, each beside its portable form. Callers choose at run time. */
#pragma once
#include <stdint.h>

#define PATCH 8 /* pixels along a side of a tracked patch: one vector of floats */

/* Add `value` times the outer product of two rows of eight to the 8 x 8 block at `plane`. */
static inline void stamp_portable(float *plane, intptr_t stride, const float *down, const float *across, float value) {
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) plane[y * stride + x] += value * down[y] * across[x];
}

static inline float blend(const uint8_t *p, intptr_t stride, float fx, float fy) {
    float top = p[0] + fx * (p[1] - p[0]), bottom = p[stride] + fx * (p[stride + 1] - p[stride]);
    return top + fy * (bottom - top);
}

/* Sample the patch at `p` + (fx, fy) into `patch`: its values, x gradients and y gradients.
   Reads one pixel before and two after. `sums` gets those of gx, gy, gx gx, gx gy and gy gy. */
static inline void template_portable(const uint8_t *p, intptr_t stride, float fx, float fy, float *patch,
                                     float *sums) {
    float ring[PATCH + 2][PATCH + 2], sx = 0, sy = 0, xx = 0, xy = 0, yy = 0;
    for (int y = 0; y < PATCH + 2; y++)
        for (int x = 0; x < PATCH + 2; x++) ring[y][x] = blend(p + (y - 1) * stride + x - 1, stride, fx, fy);
    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++, patch++) {
            float gx = 0.5f * (ring[y + 1][x + 2] - ring[y + 1][x]), gy = 0.5f * (ring[y + 2][x + 1] - ring[y][x + 1]);
            patch[0] = ring[y + 1][x + 1], patch[PATCH * PATCH] = gx, patch[2 * PATCH * PATCH] = gy;
            sx += gx, sy += gy, xx += gx * gx, xy += gx * gy, yy += gy * gy;
        }
    sums[0] = sx, sums[1] = sy, sums[2] = xx, sums[3] = xy, sums[4] = yy;
}

/* With e = the image at `p` + (fx, fy) less `patch`, `sums` gets those of e gx, e gy, e and e e. */
static inline void mismatch_portable(const uint8_t *p, intptr_t stride, float fx, float fy, const float *patch,
                                     float *sums) {
    float ex = 0, ey = 0, e1 = 0, e2 = 0;
    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++, patch++) {
            float e = blend(p + y * stride + x, stride, fx, fy) - patch[0];
            ex += e * patch[PATCH * PATCH], ey += e * patch[2 * PATCH * PATCH], e1 += e, e2 += e * e;
        }
    sums[0] = ex, sums[1] = ey, sums[2] = e1, sums[3] = e2;
}

/* Each of `n` pixels is the sum of two `picks` from its group's part of `row`, by `weights`. Groups are of eight. */
static inline void pick_portable(const uint8_t *row, const int32_t *starts, const uint8_t *picks, const int8_t *weights,
                                 int16_t *out, intptr_t n) {
    for (intptr_t x = 0; x < n; x++) {
        const uint8_t *pair = row + starts[x / 8] + picks[2 * x];
        out[x] = pair[0] * weights[2 * x] + pair[1] * weights[2 * x + 1];
    }
}

/* Two such rows as pixels, with `share` / 32768 of the second. */
static inline void merge_portable(const int16_t *a, const int16_t *b, int16_t share, uint8_t *out, intptr_t n) {
    for (intptr_t x = 0; x < n; x++)
        out[x] = (int16_t)(a[x] + (int16_t)((((int16_t)(b[x] - a[x]) * share >> 14) + 1) >> 1) + 32) >> 6;
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,fma,popcnt"))) static inline
#define LOAD _mm256_loadu_ps

static inline int has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

AVX2 void stamp_avx2(float *plane, intptr_t stride, const float *down, const float *across, float value) {
    __m256 row = LOAD(across) * value;
    for (int y = 0; y < 8; y++, plane += stride) _mm256_storeu_ps(plane, LOAD(plane) + row * down[y]);
}

AVX2 void pick_avx2(const uint8_t *row, const int32_t *starts, const uint8_t *picks, const int8_t *weights,
                    int16_t *out, intptr_t n) {
    for (intptr_t x = 0; x < n; x += 16, starts += 2) {
        __m256i spans = _mm256_set_m128i(_mm_loadu_si128((const __m128i *)(row + starts[1])),
                                         _mm_loadu_si128((const __m128i *)(row + starts[0])));
        __m256i pairs = _mm256_shuffle_epi8(spans, _mm256_loadu_si256((const __m256i *)(picks + 2 * x)));
        __m256i sums = _mm256_maddubs_epi16(pairs, _mm256_loadu_si256((const __m256i *)(weights + 2 * x)));
        _mm256_storeu_si256((__m256i *)(out + x), sums);
    }
}

AVX2 void merge_avx2(const int16_t *a, const int16_t *b, int16_t share, uint8_t *out, intptr_t n) {
    merge_portable(a, b, share, out, n);
}

AVX2 __m256 pixels(const uint8_t *p) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)p)));
}

AVX2 __m256 mix(__m256 a, __m256 b, float share) { return a + (b - a) * share; }

AVX2 __m128 totals(__m256 a, __m256 b, __m256 c, __m256 d) {
    __m256 pairs = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
    return _mm256_castps256_ps128(pairs) + _mm256_extractf128_ps(pairs, 1);
}

AVX2 void template_avx2(const uint8_t *p, intptr_t stride, float fx, float fy, float *patch, float *sums) {
    __m256 level[PATCH + 3], slope[PATCH + 3], sx = {0}, sy = {0}, xx = {0}, xy = {0}, yy = {0};
    p -= stride;
    for (int y = 0; y < PATCH + 3; y++, p += stride) {
        __m256 a = pixels(p - 1), b = pixels(p), c = pixels(p + 1), d = pixels(p + 2);
        level[y] = mix(b, c, fx), slope[y] = mix(c - a, d - b, fx);
    }
    for (int y = 0; y < PATCH; y++, patch += PATCH) {
        __m256 gx = mix(slope[y + 1], slope[y + 2], fy) * 0.5f;
        __m256 gy = mix(level[y + 2] - level[y], level[y + 3] - level[y + 1], fy) * 0.5f;
        _mm256_storeu_ps(patch, mix(level[y + 1], level[y + 2], fy));
        _mm256_storeu_ps(patch + PATCH * PATCH, gx);
        _mm256_storeu_ps(patch + 2 * PATCH * PATCH, gy);
        sx += gx, sy += gy, xx += gx * gx, xy += gx * gy, yy += gy * gy;
    }
    _mm_storeu_ps(sums, totals(sx, sy, xx, xy));
    sums[4] = totals(yy, yy, yy, yy)[0];
}

AVX2 void mismatch_avx2(const uint8_t *p, intptr_t stride, float fx, float fy, const float *patch, float *sums) {
    __m256 top = mix(pixels(p), pixels(p + 1), fx), ex = {0}, ey = {0}, e1 = {0}, e2 = {0};
    for (int y = 0; y < PATCH; y++, patch += PATCH) {
        p += stride;
        __m256 bottom = mix(pixels(p), pixels(p + 1), fx), e = mix(top, bottom, fy) - LOAD(patch);
        ex += e * LOAD(patch + PATCH * PATCH), ey += e * LOAD(patch + 2 * PATCH * PATCH), e1 += e, e2 += e * e;
        top = bottom;
    }
    _mm_storeu_ps(sums, totals(ex, ey, e1, e2));
}
#else
static inline int has_avx2(void) { return 0; }
#define pick_avx2 pick_portable
#define merge_avx2 merge_portable
#define stamp_avx2 stamp_portable
#define template_avx2 template_portable
#define mismatch_avx2 mismatch_portable
#endif
