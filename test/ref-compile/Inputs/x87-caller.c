/* Has its own start, so that it links without a 32-bit C library. */

int quantize(const float *real, signed char *steps, void *workspace);

static const float kReal[] = {0.06F, 0.19F, -0.27F, 0.35F, 0.25F, 0.45F};
/* In f32, the last three quotients are ties. */
static const signed char kSteps[] = {1, 2, -3, 4, 2, 4};

void start(void) {
  signed char steps[sizeof kSteps];
  int status = quantize(kReal, steps, 0);
  for (unsigned i = 0; i < sizeof kSteps; ++i)
    status |= steps[i] != kSteps[i];
  __asm__ volatile("int $0x80" : : "a"(1), "b"(status));
}
