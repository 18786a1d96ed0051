// DEFINE: %{lower} = ref-opt %s --ref-normalize --ref-recognize-products --ref-lower-precision
// RUN: %{lower}=weight-bits=8 | FileCheck %s --check-prefixes=CHECK,WEIGHTS
// RUN: %{lower}=compute-bits=8 | FileCheck %s --check-prefixes=CHECK,INT8
// RUN: %{lower}=compute-bits=16 | FileCheck %s --check-prefixes=CHECK,BF16

!matrix = tensor<2x2xf32>

// CHECK-LABEL: @constant_weights_are_rounded
// WEIGHTS: ref_graph.sum {{.*}} : f32, i8 -> f32
// INT8: ref_graph.sum {{.*}} : i8, i8 -> i32
// BF16: ref_graph.sum {{.*}} : bf16, bf16 -> f32
func.func @constant_weights_are_rounded(%x: !matrix, %start: !matrix) -> !matrix {
  %w = arith.constant dense<[[254.0, 1.0], [-6.0, -127.0]]> : !matrix
  %y = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%start : !matrix) -> !matrix
  return %y : !matrix
}

// CHECK-LABEL: @a_small_run_time_rhs_stays
// CHECK: ref_graph.sum {{.*}} : f32, f32 -> f32
func.func @a_small_run_time_rhs_stays(%x: !matrix) -> !matrix {
  %y = linalg.matmul ins(%x, %x : !matrix, !matrix) outs(%x : !matrix) -> !matrix
  return %y : !matrix
}

// The bytes are 127, 1, -3 and -127, and the columns' scales are 2 and 1.
// WEIGHTS: dialect_resources
// WEIGHTS-DAG: "0x{{.*}}7F01FD81"
// WEIGHTS-DAG: "0x{{.*}}000000400000803F"
