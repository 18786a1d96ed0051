# flake8: noqa: F821
# lit supplies `config`.
import os
import platform
import shutil

import lit.formats

config.name = "RefOps"
config.test_format = lit.formats.ShTest()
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
config.substitutions.append(("%libomp", config.openmp_library))

config.available_features.add(f"{platform.machine()}-host")
if config.importers:
    config.available_features.add("importers")
if config.python_package:
    config.available_features.add("python-package")
    config.environment["PYTHONPATH"] = os.path.join(config.build_dir, "python")
    # The user's own cache stays out of the tests.
    config.environment["REFOPS_CACHE"] = ""
if "-fsanitize=address" in config.cxx_flags:
    config.available_features.add("asan")
    # docs/testing.md gives the reason.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
for program in ("clang-22", "qemu-i386", "qemu-x86_64"):
    if shutil.which(program):
        config.available_features.add(program)
for emulator, triple in (("qemu-aarch64", "aarch64-linux-gnu"),
                         ("qemu-arm", "arm-linux-gnueabihf")):
    if shutil.which(emulator) and shutil.which(f"{triple}-gcc"):
        config.available_features.add(emulator)
