#include "Target/Dots.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace mlir::ref;

ArrayRef<DotInfo> ref::allDots() {
  static constexpr DotInfo kDots[] = {
      {"fma", 1, DotInfo::Floats, false, {}},
      {"mla", 1, DotInfo::Signed, true, {}},
      {"pmaddwd",
       2,
       DotInfo::Signed,
       true,
       {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd",
        "llvm.x86.avx512.pmaddw.d.512"}},
      {"vpdpwssd",
       2,
       DotInfo::Signed,
       false,
       {"llvm.x86.avx512.vpdpwssd.128", "llvm.x86.avx512.vpdpwssd.256",
        "llvm.x86.avx512.vpdpwssd.512"}},
      {"vpdpbusd",
       4,
       DotInfo::UnsignedBySigned,
       false,
       {"llvm.x86.avx512.vpdpbusd.128", "llvm.x86.avx512.vpdpbusd.256",
        "llvm.x86.avx512.vpdpbusd.512"}},
      {"vdpbf16ps",
       2,
       DotInfo::Floats,
       false,
       {"llvm.x86.avx512bf16.dpbf16ps.128", "llvm.x86.avx512bf16.dpbf16ps.256",
        "llvm.x86.avx512bf16.dpbf16ps.512"}},
      {"sdot", 4, DotInfo::Signed, false, {"llvm.aarch64.neon.sdot"}},
      {"pmaddubsw",
       4,
       DotInfo::UnsignedBySigned,
       true,
       {"llvm.x86.ssse3.pmadd.ub.sw.128", "llvm.x86.avx2.pmadd.ub.sw",
        "llvm.x86.avx512.pmaddubs.w.512"},
       /*rows=*/1,
       /*saturates=*/true},
      {"smmla", 4, DotInfo::Signed, false, {"llvm.aarch64.neon.smmla"}, 2},
      {"bfmmla", 2, DotInfo::Floats, false, {"llvm.aarch64.neon.bfmmla"}, 2},
      {"smlad", 4, DotInfo::Signed, false, {}},
  };
  return kDots;
}

Type DotInfo::operandType(Type laneType) const {
  if (steps == 1)
    return laneType;
  if (numbers == Floats)
    return BFloat16Type::get(laneType.getContext());
  return IntegerType::get(laneType.getContext(), 32 / steps);
}
