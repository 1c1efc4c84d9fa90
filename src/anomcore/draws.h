/* The samplers' inner steps, each in a portable form and an AVX2 form. */
#include "vector.h"

/* Draw a topic with weight (word - own + beta) * (doc - own + alpha) * scale * field, for `uniform` in [0, 1).
   Rows hold `n` floats; `n` is 4 or a multiple of 8, and padding has scale 0. `field` may be NULL.
   `sums` is scratch. */
static inline int draw_portable(const float *word, const float *doc, const float *own, const float *alpha,
                                float beta, const float *scale, const float *field, int n, float uniform, float *sums) {
    float total = 0;
    int topic = 0;
    for (int k = 0; k < n; k++) sums[k] = (word[k] - own[k] + beta) * (doc[k] - own[k] + alpha[k]) * scale[k];
    for (int k = 0; k < n; k++) sums[k] = total += field ? sums[k] * field[k] : sums[k];
    for (int k = 0; k < n; k++) topic += sums[k] <= uniform * total;
    return topic;
}

/* Draw from a list of `n` topics with weight (count, less one for topic `own`) * scale[topic], or else give -1, which
   has weight `rest`. The list is padded to a multiple of 8 with counts of 0. `own_at` gets the place of `own`. */
static inline int draw_listed_portable(const int32_t *topics, const float *counts, int n, int own, const float *scale,
                                       float rest, float uniform, float *sums, int *own_at) {
    float total = 0;
    int place = 0;
    for (int k = 0; k < n; k++) {
        sums[k] = total += (counts[k] - (topics[k] == own)) * scale[topics[k]];
        if (topics[k] == own) *own_at = k;
    }
    for (int k = 0; k < n; k++) place += sums[k] <= uniform * (total + rest);
    return place < n ? place : -1;
}

/* Draw with the `n` weights given, where `n` is a multiple of 8. */
static inline int draw_plain_portable(const float *weights, int n, float uniform, float *sums) {
    float total = 0;
    int topic = 0;
    for (int k = 0; k < n; k++) sums[k] = total += weights[k];
    for (int k = 0; k < n; k++) topic += sums[k] <= uniform * total;
    return topic;
}

/* e ** x to a part in a million, for x up to 80. It has no call or branch, so a loop over it is vectorised. */
static inline float quick_exp(float x) {
    union { float value; int32_t bits; } power;
    int32_t whole;
    power.value = x * 1.44269504f + 12582912.0f; /* rounds to a whole number, which the low bits then hold */
    x -= (power.value - 12582912.0f) * 0.69314718f;
    whole = (int32_t)((uint32_t)power.bits - 0x4B400000u + 127);
    power.bits = (int32_t)((uint32_t)(whole > 0 ? whole : 0) << 23);
    return power.value * (1 + x * (1 + x * (0.5f + x * (1 / 6.f + x * (1 / 24.f + x * (1 / 120.f + x / 720))))));
}

#ifdef AVX2
#define prefetch __builtin_prefetch
/* Defines `name`: a call of the function `loop`, compiled for AVX2, so that the steps within it can be inlined. */
#define WITH_AVX2(name, loop) \
    __attribute__((target("avx2,fma,popcnt"), flatten)) static void name(void *chain) { loop(chain, 1); }

/* `sums` holds `n` running sums, down eight lanes that end in `lanes`. One prefix sum picks a lane, and then the row
   within it is counted. Past their total there is a further weight of `rest`, which gives -1. */
AVX2 int place_avx2(__m256 lanes, const float *sums, int n, float rest, float uniform) {
    __m256 prefix = lanes + (__m256)_mm256_slli_si256((__m256i)lanes, 4);
    prefix += (__m256)_mm256_slli_si256((__m256i)prefix, 8);
    __m256 halves = _mm256_permute_ps(prefix, 255), total = halves + _mm256_permute2f128_ps(halves, halves, 1);
    __m256 target = (total + rest) * uniform;
    if (rest && target[0] >= total[0]) return -1;
    prefix += _mm256_permute2f128_ps(halves, halves, 8);
    int lane = __builtin_popcount(_mm256_movemask_ps(_mm256_cmp_ps(prefix, target, _CMP_LE_OQ)) & 127);
    __m256 within = target - (prefix - lanes);
    __m256i rows = _mm256_setzero_si256();
    for (int k = 0; k < n - 8; k += 8)
        rows = _mm256_sub_epi32(rows, (__m256i)_mm256_cmp_ps(LOAD(sums + k), within, _CMP_LE_OQ));
    return 8 * _mm256_cvtsi256_si32(_mm256_permutevar8x32_epi32(rows, _mm256_set1_epi32(lane))) + lane;
}

AVX2 int draw_avx2(const float *word, const float *doc, const float *own, const float *alpha, float beta,
                   const float *scale, const float *field, int n, float uniform, float *sums) {
    if (n == 4) {
        __m128 self = _mm_loadu_ps(own);
        __m128 p = (_mm_loadu_ps(word) - self + beta) * (_mm_loadu_ps(doc) - self + _mm_loadu_ps(alpha)) *
                   _mm_loadu_ps(scale);
        if (field) p *= _mm_loadu_ps(field);
        p += (__m128)_mm_slli_si128((__m128i)p, 4);
        p += (__m128)_mm_slli_si128((__m128i)p, 8);
        return __builtin_popcount(_mm_movemask_ps(_mm_cmple_ps(p, _mm_permute_ps(p, 255) * uniform)));
    }
    __m256 lanes = _mm256_setzero_ps();
    for (int k = 0; k < n; k += 8) {
        __m256 self = LOAD(own + k), factor = LOAD(scale + k);
        if (field) factor *= LOAD(field + k);
        lanes += (LOAD(word + k) - self + beta) * ((LOAD(doc + k) - self + LOAD(alpha + k)) * factor);
        _mm256_storeu_ps(sums + k, lanes);
    }
    return place_avx2(lanes, sums, n, 0, uniform);
}

AVX2 int draw_listed_avx2(const int32_t *topics, const float *counts, int n, int own, const float *scale, float rest,
                          float uniform, float *sums, int *own_at) {
    __m256 lanes = _mm256_setzero_ps();
    for (int k = 0; k < n; k += 8) {
        const int32_t *at = topics + k;
        __m256 is_own = (__m256)_mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)at), _mm256_set1_epi32(own));
        __m256 scales = {scale[at[0]], scale[at[1]], scale[at[2]], scale[at[3]],
                         scale[at[4]], scale[at[5]], scale[at[6]], scale[at[7]]};
        int found = _mm256_movemask_ps(is_own);
        *own_at = found ? k + __builtin_ctz(found | 256) : *own_at;
        lanes += (LOAD(counts + k) - _mm256_and_ps(is_own, _mm256_set1_ps(1))) * scales;
        _mm256_storeu_ps(sums + k, lanes);
    }
    return place_avx2(lanes, sums, n, rest, uniform);
}

AVX2 int draw_plain_avx2(const float *weights, int n, float uniform, float *sums) {
    __m256 lanes = _mm256_setzero_ps();
    for (int k = 0; k < n; k += 8) _mm256_storeu_ps(sums + k, lanes += LOAD(weights + k));
    return place_avx2(lanes, sums, n, 0, uniform);
}
#else
#define prefetch(address)
#define WITH_AVX2(name, loop) static void name(void *chain) { loop(chain, 0); }
#define draw_avx2 draw_portable
#define draw_listed_avx2 draw_listed_portable
#define draw_plain_avx2 draw_plain_portable
#endif
