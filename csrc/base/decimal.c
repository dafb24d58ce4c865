#include "base/decimal.h"
#include "base/bytes.h"
#include "base/shortest.h"
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

// No double needs more digits than this to be rounded correctly.
enum { MAX_DIGITS = 800 };

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static char *format_unsigned(char *at, uint64_t value) {
  char *end = at + 1;
  for (uint64_t rest = value; rest >= 10; rest /= 10) {
    end++;
  }
  for (char *digit = end; digit > at; value /= 10) {
    *--digit = (char)('0' + value % 10);
  }
  return end;
}

char *sp_format_integer(char *at, int64_t integer) {
  if (integer < 0) {
    *at++ = '-';
  }
  return format_unsigned(at, integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer);
}

// For a number that is below 1, or too large to have a fraction.
static char *format_small_or_large(char *at, double number) {
  int exponent;
  uint64_t digits = sp_shortest_digits(number, &exponent);
  for (; digits % 10000 == 0; digits /= 10000) {
    exponent += 4;
  }
  for (; digits % 10 == 0; digits /= 10) {
    exponent++;
  }
  char text[SP_DECIMAL_MAX];
  int count = (int)(format_unsigned(text, digits) - text);
  int magnitude = exponent + count - 1;
  if (magnitude < 0 && magnitude >= -4) {
    memset(at, '0', 5);
    at[1] = '.';
    memcpy(at + 1 - magnitude, text, (size_t)count);
    return at + 1 - magnitude + count;
  }
  *at++ = text[0];
  if (count > 1) {
    *at++ = '.';
    memcpy(at, text + 1, (size_t)count - 1);
    at += count - 1;
  }
  *at++ = 'e';
  return sp_format_integer(at, magnitude);
}

// Most of a game's numbers fit 64-bit fixed point, where digits come out exactly, one at a time, until the
// text is nearer to this number than to either neighbour.
static char *format_fixed_point(char *at, uint64_t bits) {
  unsigned shift = 1076 - (unsigned)(bits >> 52);
  uint64_t scaled = ((bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52) << 1;
  uint64_t one = UINT64_C(1) << shift;
  uint64_t rest = scaled & (one - 1);
  at = format_unsigned(at, scaled >> shift);
  *at++ = '.';
  for (uint64_t margin = 10;; margin *= 10) {
    rest *= 10;
    char digit = (char)('0' + (rest >> shift));
    rest &= one - 1;
    if (rest < margin || rest + margin > one) {
      *at++ = (char)(digit + (rest * 2 > one || (rest * 2 == one && digit % 2 == 1)));
      return at;
    }
    *at++ = digit;
  }
}

char *sp_format_float(char *at, double number) {
  if (signbit(number)) {
    *at++ = '-';
    number = -number;
  }
  if (number < 0x1p53 && number == (double)(uint64_t)number) {
    at = format_unsigned(at, (uint64_t)number);
    *at++ = '.';
    *at++ = '0';
    return at;
  }
  if (number >= 0x1p-7 && number < 0x1p53) {
    return format_fixed_point(at, sp_float_bits(number));
  }
  return format_small_or_large(at, number);
}

// A number's significant digits, and the power of ten that they are scaled by.
typedef struct {
  char text[MAX_DIGITS + SP_DECIMAL_MAX];
  int count;
  uint64_t value; // right for up to 19 digits
  int64_t exponent;
} Digits;

SP_INLINE const char *take_digits(Digits *digits, const char *at, int place) {
  for (; is_digit(*at); at++) {
    digits->exponent += place;
    if (digits->count >= MAX_DIGITS) {
      // All that matters of the rest is whether it is zero.
      digits->text[MAX_DIGITS - 1] = (char)(*at == '0' ? digits->text[MAX_DIGITS - 1] : '1');
      digits->exponent++;
    } else if (digits->count > 0 || *at != '0') {
      digits->text[digits->count++] = *at;
      digits->value = digits->value * 10 + (uint64_t)(*at - '0');
    }
  }
  return at;
}

static const char *take_exponent(Digits *digits, const char *at) {
  bool negative = *at == '-';
  int64_t exponent = 0;
  for (at += !is_digit(*at); is_digit(*at); at++) {
    exponent = exponent < INT64_C(1) << 40 ? exponent * 10 + (*at - '0') : exponent;
  }
  digits->exponent += negative ? -exponent : exponent;
  return at;
}

// The digits from `start` to `end`, times ten to the `exponent`. With no point in it, the locale has no say.
static double scale_digits(char *start, char *end, int64_t exponent) {
  *end++ = 'e';
  *sp_format_integer(end, exponent) = '\0';
  return strtod(start, NULL);
}

static uint64_t without_zeros(uint64_t value, int64_t *exponent) {
  for (; value % 10 == 0; value /= 10) {
    ++*exponent;
  }
  return value;
}

// MinGW's strtod reads the text of some floats as the power of two just above them.
static double mend_rounding(const Digits *digits, double number) {
  enum { SIGN_AND_EXPONENT_BITS = 12 };
  uint64_t bits = sp_float_bits(number);
  if (bits == 0 || bits << SIGN_AND_EXPONENT_BITS != 0 || digits->count > 19) {
    return number;
  }
  double below = sp_to_float(bits - 1);
  int scale;
  uint64_t shortest = sp_shortest_digits(below, &scale);
  int64_t its_exponent = scale;
  int64_t exponent = digits->exponent;
  bool has_same_digits = without_zeros(shortest, &its_exponent) == without_zeros(digits->value, &exponent);
  return has_same_digits && its_exponent == exponent ? below : number;
}

static double digits_to_float(Digits *digits) {
  static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (digits->count == 0) {
    return 0;
  }
  // Two exact operands and one rounding, unless the processor works in a wider type.
  if (FLT_EVAL_METHOD == 0 && digits->count <= 19 && digits->value <= UINT64_C(1) << 53 && digits->exponent <= 0 &&
      digits->exponent >= -22) {
    return (double)digits->value / POWERS[-digits->exponent];
  }
  return mend_rounding(digits, scale_digits(digits->text, digits->text + digits->count, digits->exponent));
}

static bool is_exactly(const Digits *digits, double number) {
  char text[MAX_DIGITS];
  return snprintf(text, sizeof text, "%.0f", number) == digits->count &&
         memcmp(text, digits->text, (size_t)digits->count) == 0;
}

const char *sp_parse_number(const char *at, SpScalar *number) {
  bool negative = *at == '-';
  Digits digits;
  digits.count = 0;
  digits.value = 0;
  digits.exponent = 0;
  const char *whole_end = at = take_digits(&digits, at + negative, 0);
  if (*at == '.') {
    at = take_digits(&digits, at + 1, -1);
  }
  if (*at == 'e' || *at == 'E') {
    at = take_exponent(&digits, at + 1);
  }
  bool whole = at == whole_end && !(negative && digits.count == 0);
  if (whole && digits.count <= 19 && digits.value <= (uint64_t)INT64_MAX + negative) {
    int64_t integer = negative ? -(int64_t)(digits.value - 1) - 1 : (int64_t)digits.value;
    *number = (SpScalar){.type = sp_holds_integer(integer) ? SP_INTEGER : SP_NONE, .integer = integer};
    return at;
  }
  double magnitude = digits_to_float(&digits);
  bool lost = isinf(magnitude) || (magnitude == 0 && digits.count > 0) || (whole && !is_exactly(&digits, magnitude));
  *number = (SpScalar){.type = lost ? SP_NONE : SP_FLOAT, .number = negative ? -magnitude : magnitude};
  return at;
}
