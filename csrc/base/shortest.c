// The method is Raffaello Giulietti's, from "The Schubfach way to render doubles". The numbers that read back as a
// float form an interval. Scaled by a power of ten to be from 1 to 10 wide, it holds at least one whole number, and at
// most one multiple of ten. That multiple is the answer if it is there, and otherwise the nearest whole number is.
#include "base/shortest.h"
#include "base/bytes.h"

typedef struct {
  uint64_t high, low;
} Wide;

// The first 128 bits of every 27th power of ten, rounded up. The powers of five that lead from one to the next fit 64.
enum { FIRST_POWER = -297, POWER_STEP = 27 };
static const Wide POWERS[] = {{0xA76C582338ED2621, 0xAF2AF2B80AF6F24F}, {0x873E4F75E2224E68, 0x5A7744A6E804A292},
                              {0xDA7F5BF590966848, 0xAF39A475506A899F}, {0xB080392CC4349DEC, 0xBD8D794D96AACFB4},
                              {0x8E938662882AF53E, 0x547EB47B7282EE9D}, {0xE65829B3046B0AFA, 0x0CB4A5A3112A5113},
                              {0xBA121A4650E4DDEB, 0x92F34D62616CE414}, {0x964E858C91BA2655, 0x3A6A07F8D510F870},
                              {0xF2D56790AB41C2A2, 0xFAE27299423FB9C4}, {0xC428D05AA4751E4C, 0xAA97E14C3C26B887},
                              {0x9E74D1B791E07E48, 0x775EA264CF55347E}, {0x8000000000000000, 0x0000000000000000},
                              {0xCECB8F27F4200F3A, 0x0000000000000000}, {0xA70C3C40A64E6C51, 0x999090B65F67D924},
                              {0x86F0AC99B4E8DAFD, 0x69A028BB3DED71A4}, {0xDA01EE641A708DE9, 0xE80E6F4820CC9496},
                              {0xB01AE745B101E9E4, 0x5EC05DCFF72E7F90}, {0x8E41ADE9FBEBC27D, 0x14588F13BE847308},
                              {0xE5D3EF282A242E81, 0x8F1668C8A86DA5FB}, {0xB9A74A0637CE2EE1, 0x6D953E2BD7173693},
                              {0x95F83D0A1FB69CD9, 0x4ABDAF101564F98F}, {0xF24A01A73CF2DCCF, 0xBC633B39673C8CED},
                              {0xC3B8358109E84F07, 0x0A862F80EC4700C9}, {0x9E19DB92B4E31BA9, 0x6C07A2C26A8346D2}};

SP_INLINE Wide multiply(uint64_t a, uint64_t b) {
  uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
  uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
  uint64_t other_middle = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
  return (Wide){(a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32), a * b};
}

// The product without its lowest 64 bits.
SP_INLINE Wide multiply_wide(Wide a, uint64_t b) {
  Wide product = multiply(a.high, b);
  uint64_t carried = multiply(a.low, b).high;
  product.low += carried;
  product.high += product.low < carried;
  return product;
}

// Rounds down, even below zero. Logarithms are taken this way, with a fraction that is near enough for every float.
SP_INLINE int divide(int dividend, int divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}

static int log2_of_power_of_ten(int exponent) {
  return divide(exponent * 1741647, 1 << 19);
}

// Its first 128 bits, too high by less than 3.
static Wide power_of_ten(int exponent) {
  Wide power = POWERS[(exponent - FIRST_POWER) / POWER_STEP];
  int rest = (exponent - FIRST_POWER) % POWER_STEP;
  uint64_t fives = 1;
  for (uint64_t square = 5, bits = (uint64_t)rest; bits > 0; square *= square, bits /= 2) {
    fives *= bits % 2 == 1 ? square : 1;
  }
  int grown = log2_of_power_of_ten(exponent) - log2_of_power_of_ten(exponent - rest) - rest;
  // Scaled so that the product has 191 bits, of which the last 63 go.
  fives <<= 63 - grown;
  Wide product = multiply_wide(power, fives);
  uint64_t low = (product.low << 1 | power.low * fives >> 63) + 1;
  return (Wide){(product.high << 1 | product.low >> 63) + (low == 0), low};
}

// The whole part of the product, made odd if there is a fraction, so that it compares with even numbers as the exact
// product would. That is never within 2^-64 of one without being it, and the power's error comes to less than 2^-67.
SP_INLINE uint64_t scale(Wide power, uint64_t number) {
  Wide product = multiply_wide(power, number);
  return product.high | (product.low != 0);
}

uint64_t sp_shortest_digits(double number, int *exponent) {
  const uint64_t hidden_bit = UINT64_C(1) << 52;
  uint64_t fraction = sp_float_bits(number) % hidden_bit;
  int biased = (int)(sp_float_bits(number) / hidden_bit);
  uint64_t significand = biased > 0 ? hidden_bit + fraction : fraction;
  int twos = (biased > 0 ? biased : 1) - 1075;
  bool is_lopsided = fraction == 0 && biased > 1; // the float below a power of two is half as far as the one above
  *exponent = divide(twos * 1262611 - (is_lopsided ? 524031 : 0), 1 << 22); // log10 of the interval's width

  // These three count quarters. The interval's ends belong to it only if the significand is even.
  Wide power = power_of_ten(-*exponent);
  int shift = twos + log2_of_power_of_ten(-*exponent) + 1;
  uint64_t exact = scale(power, 4 * significand << shift);
  uint64_t least = scale(power, (4 * significand - 2 + is_lopsided) << shift) + significand % 2;
  uint64_t most = scale(power, (4 * significand + 2) << shift) - significand % 2;

  uint64_t below = exact / 4;
  uint64_t tens = most / 40 * 10;
  if (below >= 10 && 4 * tens >= least) {
    return tens;
  }
  bool is_nearer_above = exact % 4 == 3 || (exact % 4 == 2 && below % 2 == 1);
  return below + (4 * below < least || (is_nearer_above && 4 * (below + 1) <= most));
}
