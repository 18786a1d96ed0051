// Under a cap of 4 GiB, what does not fit is refused before it is touched.

// AddressSanitizer cannot start under such a cap.
// UNSUPPORTED: asan

// DEFINE: %{capped} = prlimit --as=4294967296 ref-runner %s
// RUN: %{capped} --input-shape 8x8 --input-shape 8x8 --check
// RUN: not %{capped} --input-shape 40000x40000 --input-shape 40000x1 2> %t
// RUN: not %{capped} --input-shape 40000x1 --input-shape 1x40000 2>> %t
// RUN: not %{capped} --input-shape 40000x1 --input-shape 1x40000 --no-specialize 2>> %t
// RUN: not %{capped} --input-shape 40000x1 --input-shape 1x40000 --reference 2>> %t
// RUN: not %{capped} --entry weights 2>> %t
// RUN: FileCheck %s < %t
// CHECK-COUNT-5: out of memory: {{[0-9.]+}} GiB needed, {{.*}} available

// RUN: not %{capped} --input-shape 40000x1 --input-shape 1x40000 --no-specialize 2>&1 \
// RUN:   | grep "the results and the workspace: out of memory"

func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}

func.func @weights(%x: tensor<1x40000xf32>) -> tensor<1x40000xf32> {
  %w = arith.constant dense<0.5> : tensor<40000x40000xf32>
  %y = ref.fully_connected %x, %w : (tensor<1x40000xf32>, tensor<40000x40000xf32>) -> tensor<1x40000xf32>
  return %y : tensor<1x40000xf32>
}
