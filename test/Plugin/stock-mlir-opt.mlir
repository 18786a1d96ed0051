// The plugin gives the stock mlir-opt the dialect, the passes and the pipeline.

// DEFINE: %{opt} = mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin

// RUN: not mlir-opt %s 2>&1 | FileCheck %s --check-prefix=WITHOUT
// WITHOUT: Dialect `ref' not found

// RUN: mlir-opt %s --load-dialect-plugin=%plugin | FileCheck %s --check-prefix=PARSED
// PARSED: ref.batch_matmul

// RUN: %{opt} --pass-pipeline='builtin.module(convert-ref-to-linalg)' \
// RUN:   | FileCheck %s --check-prefix=LINALG --implicit-check-not=ref.batch_matmul
// LINALG: linalg.

// RUN: %{opt} --pass-pipeline='builtin.module(ref-to-llvm{threads=1})' -o %t.plugin
// RUN: ref-opt %s --ref-to-llvm=threads=1 | diff - %t.plugin
// RUN: FileCheck %s --check-prefix=LLVM < %t.plugin
// LLVM: llvm.func @main

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %c : tensor<2x4xf32>
}
