// The pipeline takes the options of the commands.

// DEFINE: %{lower} = ref-opt %s --mlir-print-local-scope --ref-to-llvm

// RUN: %{lower}="input-shape=3x8,3x8" | FileCheck %s --check-prefix=FIXED
// RUN: %{lower}="size=batch=3" | FileCheck %s --check-prefix=FIXED
// FIXED: llvm.func @main({{.*}}-> (tensor<3x8xf32>, tensor<3x8xf32>)
// FIXED: llvm.func @main_workspace_size

// RUN: %{lower}="size=batch=3 result=y" | FileCheck %s --check-prefix=ONE
// ONE: llvm.func @main({{.*}}-> tensor<3x8xf32>,

// A state has one parameter.
// RUN: %{lower}="size=batch=3 state=past=present" | FileCheck %s --check-prefix=STATE
// STATE: llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: !llvm.ptr) -> i32

// RUN: %{lower}="size=batch=3 weights=int8 optimize=size compute=fast" | FileCheck %s --check-prefix=BYTES
// BYTES: llvm.mlir.global {{.*}} x i8>

// RUN: not %{lower}="padding=absent" 2>&1 | grep "no input named 'absent'"
// RUN: not %{lower}="size=rows=3" 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: 'rows=3' is not a dimension's name and size
// RUN: not %{lower}="input-shape=3x7,3x8" 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: shape 3x7 does not fit ?x8

!t = tensor<?x8xf32>
func.func @main(%x: !t {ref.name = "x", ref.dimensions = ["batch", ""]},
                %past: !t {ref.name = "past", ref.dimensions = ["batch", ""]})
    -> (!t {ref.name = "y"}, !t {ref.name = "present"}) {
  %w = arith.constant dense<[[-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, -3.0], [0.0, 1.0, 2.0, 3.0, -3.0, -2.0, -1.0, 0.0], [3.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0], [-1.0, 0.0, 1.0, 2.0, 3.0, -3.0, -2.0, -1.0], [2.0, 3.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0], [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0, -3.0, -2.0], [1.0, 2.0, 3.0, -3.0, -2.0, -1.0, 0.0, 1.0], [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, -3.0]]> : tensor<8x8xf32>
  %y = ref.fully_connected %x, %w : (!t, tensor<8x8xf32>) -> !t
  %present = arith.addf %past, %y : !t
  return %y, %present : !t, !t
}
