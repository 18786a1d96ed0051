#include "Target/CpuFeatures.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"

#include <map>

using namespace llvm;

namespace {
/// A word of flags.
struct Word {
  /// CPUID's leaf, or the key of Linux's auxiliary vector.
  uint32_t leaf;
  uint32_t subleaf = 0;
  /// EAX to EDX are 0 to 3.
  unsigned result = 0;
};

struct Feature {
  StringLiteral name;
  Word word;
  unsigned bit;
  /// The registers that the system must save for it, as bits of XCR0.
  uint32_t saved = 0;
};
} // namespace

constexpr uint32_t kExtendedLeaves = 0x80000000;
constexpr Word kLeaf1C{1, 0, 2}, kLeaf7B{7, 0, 1}, kLeaf7C{7, 0, 2},
    kLeaf7D{7, 0, 3}, kLeaf71A{7, 1, 0}, kLeaf71D{7, 1, 3}, kAvx10{0x24, 0, 1},
    kExtendedC{kExtendedLeaves + 1, 0, 2};
constexpr uint32_t kYmm = 0x6, kZmm = 0xe6, kApx = 1 << 19;
constexpr unsigned kHasXgetbvBit = 27;

// The bits are those of clang's cpuid.h.
constexpr Feature kX86[] = {
    {"sse3", kLeaf1C, 0},
    {"ssse3", kLeaf1C, 9},
    {"fma", kLeaf1C, 12, kYmm},
    {"sse4.1", kLeaf1C, 19},
    {"sse4.2", kLeaf1C, 20},
    {"movbe", kLeaf1C, 22},
    {"popcnt", kLeaf1C, 23},
    {"avx", kLeaf1C, 28, kYmm},
    {"f16c", kLeaf1C, 29, kYmm},
    {"bmi", kLeaf7B, 3},
    {"avx2", kLeaf7B, 5, kYmm},
    {"bmi2", kLeaf7B, 8},
    {"avx512f", kLeaf7B, 16, kZmm},
    {"avx512dq", kLeaf7B, 17},
    {"adx", kLeaf7B, 19},
    {"avx512ifma", kLeaf7B, 21},
    {"avx512cd", kLeaf7B, 28},
    {"avx512bw", kLeaf7B, 30},
    {"avx512vl", kLeaf7B, 31},
    {"avx512vbmi", kLeaf7C, 1},
    {"avx512vbmi2", kLeaf7C, 6},
    {"gfni", kLeaf7C, 8},
    {"avx512vnni", kLeaf7C, 11},
    {"avx512bitalg", kLeaf7C, 12},
    {"avx512vpopcntdq", kLeaf7C, 14},
    {"avx512fp16", kLeaf7D, 23},
    {"avxvnni", kLeaf71A, 4},
    {"avx512bf16", kLeaf71A, 5},
    {"avxifma", kLeaf71A, 23},
    {"avxvnniint8", kLeaf71D, 4},
    {"avxneconvert", kLeaf71D, 5},
    {"avxvnniint16", kLeaf71D, 10},
    {"avx10.1", kLeaf71D, 19},
    {"egpr", kLeaf71D, 21, kApx},
    {"ndd", kLeaf71D, 21, kApx},
    {"ccmp", kLeaf71D, 21, kApx},
    {"push2pop2", kLeaf71D, 21, kApx},
    // The low byte is the version, so this holds for 2 and 3.
    {"avx10.2", kAvx10, 1},
    {"lzcnt", kExtendedC, 5},
    {"sse4a", kExtendedC, 6},
    {"xop", kExtendedC, 11},
    {"fma4", kExtendedC, 16},
    {"tbm", kExtendedC, 21},
};

// The bits are those of Linux's asm/hwcap.h.
constexpr Word kHwcap{16}, kHwcap2{26};
constexpr Feature kAArch64[] = {
    {"fullfp16", kHwcap, 10},  {"rdm", kHwcap, 12},
    {"complxnum", kHwcap, 14}, {"sha3", kHwcap, 17},
    {"dotprod", kHwcap, 20},   {"sve", kHwcap, 22},
    {"fp16fml", kHwcap, 23},   {"sve2", kHwcap2, 1},
    {"i8mm", kHwcap2, 13},     {"bf16", kHwcap2, 14},
    {"cssc", kHwcap2, 34},     {"sve2p1", kHwcap2, 36},
    {"mops", kHwcap2, 43},
};

static ArrayRef<Feature> featuresOf(const Triple &triple) {
  if (triple.isX86())
    return kX86;
  return triple.isAArch64() ? ArrayRef(kAArch64) : ArrayRef<Feature>();
}

std::vector<StringRef> refops::neededFeatures(const TargetMachine &machine) {
  std::vector<StringRef> names;
  for (const Feature &feature : featuresOf(machine.getTargetTriple()))
    if (machine.getMCSubtargetInfo()->checkFeatures(("+" + feature.name).str()))
      names.push_back(feature.name);
  return names;
}

bool refops::canAskForFeatures(const Triple &triple) {
  return triple.isX86() || (triple.isAArch64() && triple.isOSLinux());
}

static Value *hasBits(IRBuilderBase &builder, Value *word, uint64_t bits) {
  return builder.CreateICmpEQ(builder.CreateAnd(word, bits),
                              ConstantInt::get(word->getType(), bits));
}

static Value *readCpuid(IRBuilderBase &builder, Word word) {
  Type *i32 = builder.getInt32Ty();
  auto *cpuid = InlineAsm::get(
      FunctionType::get(StructType::get(i32, i32, i32, i32), {i32, i32}, false),
      "cpuid", "={ax},={bx},={cx},={dx},0,2", /*hasSideEffects=*/false);
  auto read = [&](Word from) {
    return builder.CreateExtractValue(
        builder.CreateCall(cpuid, {builder.getInt32(from.leaf),
                                   builder.getInt32(from.subleaf)}),
        from.result);
  };
  // A leaf past the last gives another's flags.
  Value *exists = builder.CreateICmpUGE(read({word.leaf & kExtendedLeaves}),
                                        builder.getInt32(word.leaf));
  return builder.CreateSelect(exists, read(word), builder.getInt32(0));
}

/// XCR0, or 0 where reading it would fault.
static Value *readSavedRegisters(IRBuilderBase &builder) {
  Type *i32 = builder.getInt32Ty();
  auto *xgetbv = InlineAsm::get(
      FunctionType::get(i32, {i32, i32}, false),
      "testl %eax, %eax; jz 1f; xgetbv; 1:", "={ax},0,{cx},~{dx},~{flags}",
      /*hasSideEffects=*/false);
  return builder.CreateCall(xgetbv,
                            {builder.CreateAnd(readCpuid(builder, kLeaf1C),
                                               uint64_t{1} << kHasXgetbvBit),
                             builder.getInt32(0)});
}

static Value *readAuxiliaryVector(IRBuilderBase &builder, Word word) {
  FunctionCallee getauxval =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          "getauxval", builder.getInt64Ty(), builder.getInt64Ty());
  return builder.CreateCall(getauxval, builder.getInt64(word.leaf));
}

Value *refops::askForFeatures(IRBuilderBase &builder, const Triple &triple,
                              ArrayRef<StringRef> features) {
  // Each word is read once: under a hypervisor, CPUID takes microseconds.
  std::map<std::tuple<uint32_t, uint32_t, unsigned>, uint64_t> wanted;
  uint32_t saved = 0;
  for (const auto &[name, word, bit, registers] : featuresOf(triple)) {
    if (!is_contained(features, name))
      continue;
    wanted[{word.leaf, word.subleaf, word.result}] |= uint64_t{1} << bit;
    saved |= registers;
  }
  Value *hasAll = saved ? hasBits(builder, readSavedRegisters(builder), saved)
                        : builder.getTrue();
  auto read = triple.isX86() ? readCpuid : readAuxiliaryVector;
  for (auto [where, bits] : wanted) {
    auto [leaf, subleaf, result] = where;
    hasAll = builder.CreateAnd(
        hasAll, hasBits(builder, read(builder, {leaf, subleaf, result}), bits));
  }
  return hasAll;
}
