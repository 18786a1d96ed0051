// RUN: ref-opt %s --ref-to-llvm='threads=1' -o %t.mlir
// RUN: FileCheck %s < %t.mlir --implicit-check-not=@malloc --implicit-check-not=llvm.func

// CHECK: llvm.func @layers(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32
// CHECK: llvm.func @layers_workspace_size() -> i64
// CHECK: llvm.func @mask(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: !llvm.ptr, %arg4: !llvm.ptr) -> i32
// CHECK: llvm.func @mask_plan(%arg0: !llvm.ptr) -> i32
// CHECK-COUNT-3: llvm.func internal @ref.kernel

// The output is self-contained: stock tools make a program of it, weights and all.
// RUN: mlir-translate %t.mlir --mlir-to-llvmir | llc -relocation-model=pic -filetype=obj -o %t.o
// RUN: %cc %S/Inputs/call-layers.c %t.o -o %t && %t | FileCheck %s --check-prefix=RESULT
// RESULT: 37 54

// RUN: ref-opt %s --ref-to-llvm='entry=mask' | FileCheck %s --check-prefix=ONE --implicit-check-not=@layers
// ONE: llvm.func @mask

// RUN: not ref-opt %s --ref-to-llvm='cpu=abacus' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown CPU 'abacus'

!row = tensor<1x2xf32>

func.func private @layer(%x: !row) -> !row {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %y = ref.fully_connected %x, %w : (!row, tensor<2x2xf32>) -> !row
  return %y : !row
}

func.func @layers(%x: !row) -> !row {
  %h = call @layer(%x) : (!row) -> !row
  %y = call @layer(%h) : (!row) -> !row
  return %y : !row
}

func.func @mask(%p: tensor<?x4xi1>, %q: tensor<4xi1>) -> tensor<?x4xi1> {
  %m = ref.logical_binary and %p, %q : (tensor<?x4xi1>, tensor<4xi1>) -> tensor<?x4xi1>
  return %m : tensor<?x4xi1>
}
