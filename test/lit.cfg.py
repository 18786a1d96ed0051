# flake8: noqa: F821
# lit supplies `config`.
import os
import platform
import shutil
import site

site.addsitedir(os.path.dirname(__file__))
import strict_format  # noqa: E402

config.name = "RefOps"
config.test_format = strict_format.StrictTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")
config.environment["PATH"] = os.pathsep.join([
    os.path.join(config.build_dir, "bin"),
    config.llvm_tools_dir,
    os.environ["PATH"],
])
config.substitutions.append(("%source", config.source_dir))
config.substitutions.append(("%build", config.build_dir))
config.substitutions.append(("%mlir_include", config.mlir_include_dir))
config.substitutions.append(("%python", config.python))
config.substitutions.append(("%cc", config.c_compiler))
config.substitutions.append(("%cxx", config.cxx_compiler))
config.substitutions.append(("%runner_utils", ",".join(
    f"{config.llvm_tools_dir}/../lib/libmlir_{name}runner_utils.so"
    for name in ("", "c_"))))
config.substitutions.append(("%libomp", config.openmp_library))

config.possible_features = set()


def feature(name, holds):
    """Tests may name only the features that pass through here."""
    config.possible_features.add(name)
    if holds:
        config.available_features.add(name)
    return holds


for machine in ("x86_64", "aarch64"):
    feature(f"{machine}-host", platform.machine() == machine)
feature("importers", config.importers)
if feature("python-package", config.python_package):
    config.environment["PYTHONPATH"] = os.path.join(config.build_dir, "python")
    # The user's own cache stays out of the tests.
    config.environment["REFOPS_CACHE"] = ""
if feature("asan", "-fsanitize=address" in config.cxx_flags):
    # docs/testing.md gives the reason.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
for program in ("clang-22", "qemu-i386", "qemu-x86_64"):
    feature(program, shutil.which(program))
for emulator, triple in (("qemu-aarch64", "aarch64-linux-gnu"),
                         ("qemu-arm", "arm-linux-gnueabihf")):
    feature(emulator, shutil.which(emulator) and shutil.which(f"{triple}-gcc"))
