#include "Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace mlir;
using namespace mlir::ref;

static std::string hostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.getKey(), feature.getValue());
  return features.getString();
}

static StringRef genericCpu(const llvm::Triple &triple) {
  if (triple.isX86())
    return triple.isArch64Bit() ? "x86-64" : "pentium4";
  if (triple.isRISCV())
    return triple.isArch64Bit() ? "generic-rv64" : "generic-rv32";
  return "generic";
}

static bool isArm(const llvm::Triple &triple) {
  return triple.isARM() || triple.isThumb();
}

/// LLVM's other code generators lack position-independent code, 32-bit
/// pointers, a stack or object files, or fail on the kernels.
static bool canServe(const llvm::Triple &triple) {
  if (triple.isWasm())
    return triple.isOSBinFormatWasm();
  if (triple.isX86() || triple.isAArch64() || isArm(triple))
    return triple.isOSBinFormatELF() || triple.isOSBinFormatMachO() ||
           triple.isOSBinFormatCOFF();
  return triple.isOSBinFormatELF() &&
         (triple.isRISCV() || triple.isLoongArch() || triple.isPPC() ||
          triple.getArch() == llvm::Triple::hexagon ||
          triple.getArch() == llvm::Triple::sparcel);
}

/// Whether the ABI passes floats in registers that not every CPU has.
static bool needsFloatUnit(const llvm::Triple &triple) {
  return triple.isRISCV() ? triple.isOSLinux()
                          : triple.isHardFloatABI() && isArm(triple);
}

/// LLVM's generic CPUs have no floating-point unit, so they get the least that
/// the architecture offers. Any other CPU has what it has.
static StringRef abiFeatures(const llvm::Triple &triple, StringRef cpu) {
  if (!needsFloatUnit(triple) ||
      !(cpu.starts_with("generic") || cpu.starts_with("rocket")))
    return "";
  if (triple.isRISCV())
    return "+m,+a,+f,+d,+c";
  if (triple.isArmMClass())
    return llvm::is_contained({llvm::Triple::ARMSubArch_v6m,
                               llvm::Triple::ARMSubArch_v8m_baseline},
                              triple.getSubArch())
               ? ""
               : "+vfp4d16sp";
  // A triple with no version, which is 0 here, is Debian's armhf.
  unsigned version = llvm::ARM::parseArchVersion(triple.getArchName());
  return version != 0 && version < 7 ? "+vfp2" : "+vfp3d16";
}

/// LLVM's own lists leave out what is optional in a 32-bit Arm core, such as
/// NEON. Clang takes the usual form of the core, and so do we. Under a
/// soft-float triple the unit may be missing, or switched off.
static void completeArm(Target &target) {
  namespace ARM = llvm::ARM;
  llvm::Triple &triple = target.triple;
  ARM::ArchKind kind = ARM::parseCPUArch(target.cpu);
  std::vector<StringRef> features{target.features};
  if (kind == ARM::ArchKind::INVALID) {
    kind = ARM::parseArch(triple.getArchName());
  } else {
    ARM::getHWDivFeatures(ARM::getDefaultExtensions(target.cpu, kind),
                          features);
    bool isSoft = !triple.isHardFloatABI() && !triple.isOSDarwin() &&
                  !triple.isAndroid() && !triple.isOSWindows();
    ARM::getFPUFeatures(
        isSoft ? ARM::FK_NONE : ARM::getDefaultFPU(target.cpu, kind), features);
    if (isSoft)
      features.emplace_back("-fpregs");
  }
  StringRef name = ARM::getArchName(kind);
  if (ARM::parseArchVersion(name) < 7 || kind == ARM::ArchKind::ARMV8MBaseline)
    features.emplace_back("+strict-align");
  if (ARM::parseArchProfile(name) == ARM::ProfileKind::M)
    triple.setArchName(("thumb" + ARM::getSubArch(kind)).str());
  llvm::erase(features, "");
  target.features = llvm::join(features, ",");
}

/// A core that does one thing at a time. Its other registers hold addresses.
static void describeScalar(Target &target) {
  target.vectorBytes = 4;
  target.vectorRegisters = 8;
  // multiplies, loads, vectorOps, vectorsFromL2, latency, shuffleCost
  target.rates = {1, 1, 1, 1, 0, 1};
}

static void describeArm(Target &target, const llvm::MCSubtargetInfo &cpu) {
  if (cpu.checkFeatures("+neon") || cpu.checkFeatures("+mve"))
    return;
  describeScalar(target);
  // The first Thumb has none of these.
  if (target.triple.isThumb() && !cpu.checkFeatures("+thumb2"))
    return;
  target.hasVcvtr = cpu.checkFeatures("+vfp2sp");
  target.convertsF16 = cpu.checkFeatures("+fp16");
  if (cpu.checkFeatures("+dsp,+v6"))
    target.dots.push_back(Dot::Smlad);
}

static void describeX86(Target &target, const llvm::MCSubtargetInfo &cpu) {
  bool hasAvx512 = cpu.checkFeatures("+avx512f,+avx512bw,+avx512vl");
  if (hasAvx512) {
    target.vectorBytes = 64;
    target.hasCheapMasks = true;
    target.l2Bytes = 1 << 20;
  } else if (cpu.checkFeatures("+avx2")) {
    target.vectorBytes = 32;
    if (StringRef(target.cpu).starts_with("znver"))
      target.l2Bytes = 512 << 10;
  }
  if (!target.triple.isArch64Bit())
    target.vectorRegisters = 8;
  else if (hasAvx512)
    target.vectorRegisters = 32;

  bool hasVnni = cpu.checkFeatures(hasAvx512 ? "+avx512vnni" : "+avxvnni");
  if (hasVnni)
    target.dots.append({Dot::Vpdpbusd, Dot::Vpdpwssd});
  if (cpu.checkFeatures("+sse2"))
    target.dots.push_back(Dot::Pmaddwd);
  if (!hasVnni && cpu.checkFeatures("+ssse3"))
    target.dots.push_back(Dot::Pmaddubsw);
  target.narrowsBF16 = hasAvx512 && cpu.checkFeatures("+avx512bf16");
  if (target.narrowsBF16)
    target.dots.push_back(Dot::Vdpbf16);
  target.convertsF16 = cpu.checkFeatures("+f16c");
  target.roundsToEven = cpu.checkFeatures("+sse4.1");
  target.fusesMultiplyAdd = cpu.checkFeatures("+fma");
  target.convertsI64ByLane = cpu.checkFeatures("+sse2,-avx512dq");
}

/// From the pipes in LLVM's models of the cores. L2 is not in those.
static Rates armRates(const llvm::MCSubtargetInfo &cpu) {
  const llvm::MCSchedModel &model = cpu.getSchedModel();
  // multiplies, loads, vectorOps, vectorsFromL2, latency, shuffleCost
  constexpr Rates kLikeA53{1, 0.5, 1.5, 0.5, 8, 1};
  constexpr Rates kLikeA76{2, 2, 4, 1.5, 4, 1};
  constexpr Rates kLikeV1{4, 3, 8, 3, 2, 1};
  StringRef name = cpu.getCPU();
  if (name.starts_with("neoverse-v") || name.starts_with("cortex-x") ||
      name.starts_with("apple-") || name == "grace")
    return kLikeV1;
  return model.isOutOfOrder() || name == "generic" ? kLikeA76 : kLikeA53;
}

static void describeAArch64(Target &target, const llvm::MCSubtargetInfo &cpu) {
  target.vectorRegisters = 32;
  target.multipliesByLane = true;
  target.rates = armRates(cpu);
  if (cpu.checkFeatures("+dotprod"))
    target.dots.push_back(Dot::Sdot);
  if (cpu.checkFeatures("+i8mm"))
    target.dots.push_back(Dot::Smmla);
  if (cpu.checkFeatures("+bf16"))
    target.dots.push_back(Dot::Bfmmla);
  target.convertsF16 = target.roundsToEven = target.fusesMultiplyAdd = true;
  target.convertsI64ByLane = true;
}

static llvm::Error addFeatures(Target &target, StringRef list,
                               const llvm::MCSubtargetInfo &subtarget) {
  llvm::SubtargetFeatures features(target.features);
  for (StringRef feature : llvm::split(list, ',')) {
    feature = feature.trim();
    StringRef name = feature.ltrim("+-");
    if (name.empty())
      continue;
    if (llvm::none_of(subtarget.getAllProcessorFeatures(),
                      [&](const auto &known) { return known.Key == name; }))
      return llvm::createStringError("unknown feature '" + name + "' for " +
                                     target.triple.str());
    features.AddFeature(name, !feature.starts_with("-"));
  }
  target.features = features.getString();
  return llvm::Error::success();
}

llvm::Expected<Target> Target::get(StringRef triple, StringRef cpu,
                                   StringRef features) {
  // LLVM's own registration is not safe to race.
  [[maybe_unused]] static const bool registered = [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    return true;
  }();

  Target target;
  target.triple =
      llvm::Triple(triple.empty() ? llvm::sys::getProcessTriple()
                                  : llvm::Triple::normalize(triple));
  std::string reason;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(target.triple, reason);
  if (!backend)
    return llvm::createStringError("unknown triple '" + triple + "'");
  if (!target.triple.isLittleEndian())
    return llvm::createStringError("triple '" + triple +
                                   "' is big-endian; only little-endian "
                                   "targets are supported");
  if (!canServe(target.triple))
    return llvm::createStringError(
        "triple '" + triple +
        "' is not supported; those of x86, Arm, RISC-V, WebAssembly, "
        "LoongArch, PowerPC, SPARC and Hexagon are, in their usual object "
        "formats");
  if (triple.empty() && (cpu.empty() || cpu == "native")) {
    target.cpu = llvm::sys::getHostCPUName();
    target.features = hostFeatures();
  } else {
    target.cpu = cpu.empty() ? genericCpu(target.triple) : cpu;
    target.features = abiFeatures(target.triple, target.cpu);
    if (isArm(target.triple))
      completeArm(target);
  }

  // Asked for no CPU, since LLVM prints a warning about one it does not know.
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(
      backend->createMCSubtargetInfo(target.triple, "", ""));
  if (!subtarget || !subtarget->isCPUStringValid(target.cpu))
    return llvm::createStringError("unknown CPU '" + target.cpu + "' for " +
                                   target.triple.str());
  if (llvm::Error error = addFeatures(target, features, *subtarget))
    return error;
  subtarget.reset(backend->createMCSubtargetInfo(target.triple, target.cpu,
                                                 target.features));
  if (needsFloatUnit(target.triple) &&
      !subtarget->checkFeatures(target.triple.isRISCV() ? "+d" : "+vfp2sp"))
    return llvm::createStringError("CPU '" + target.cpu +
                                   "' lacks the floating-point unit that " +
                                   target.triple.str() + " needs");
  if (target.triple.isX86()) {
    if (target.triple.isArch64Bit() && !subtarget->checkFeatures("+64bit"))
      return llvm::createStringError("CPU '" + target.cpu +
                                     "' cannot run 64-bit code");
    describeX86(target, *subtarget);
  } else if (target.triple.isAArch64()) {
    describeAArch64(target, *subtarget);
  } else if (isArm(target.triple)) {
    describeArm(target, *subtarget);
  } else if (target.triple.isRISCV() && !subtarget->checkFeatures("+zve32x")) {
    describeScalar(target);
  }
  target.dots.append({Dot::Mla, Dot::Fma});
  return target;
}
