# flake8: noqa: F821
# lit supplies `config`.
import os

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
# Debian's own interpreter is the one that sees python3-numpy.
config.substitutions.append(("%python", "/usr/bin/python3"))
