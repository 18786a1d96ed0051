// Sizes that disagree name the op, its place and the sizes, whenever they are
// found.

// DEFINE: %{run} = not ref-runner %s --input 2x13xf32=0 --input 14x5xf32=0
// RUN: %{run} 2>&1 | FileCheck %s
// RUN: %{run} --no-specialize 2>&1 | FileCheck %s
// RUN: %{run} --reference 2>&1 | FileCheck %s

func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  // CHECK: error: {{.*}}size-errors.mlir:[[@LINE+1]]:8: {{.*}}batch_matmul{{.*}}13{{.*}}14
  %c = ref.batch_matmul %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}
