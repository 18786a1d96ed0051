// Running, and the three ways to hold a result to something.

// DEFINE: %{run} = ref-runner %s --input 2x2xf32=1,2,3,4

// RUN: %{run} | FileCheck %s
// RUN: %{run} --no-specialize --threads 2 | FileCheck %s
// RUN: %{run} --reference | FileCheck %s
// CHECK:      scores: 2x3xf32
// CHECK-NEXT: {{\[}}[9, 12, 15],
// CHECK-NEXT:  [19, 26, 33]]

// RUN: %{run} --check | FileCheck %s --check-prefix=AGREES
// AGREES: the results match the reference

// RUN: %{run} --output %t.npy | count 0
// RUN: %{run} --expect %t.npy | FileCheck %s --check-prefix=MATCHES
// RUN: %{run} --expect 2x3xf32=9,12,15,19,26.5,32 --atol 1 | FileCheck %s --check-prefix=MATCHES
// RUN: %{run} --expect 2x3xi32=9,12,15,19,26,34 --rtol 0.03 | FileCheck %s --check-prefix=MATCHES
// MATCHES: the results match the expected values

// RUN: not %{run} --expect 2x3xf32=9,12.5,15,19,28,32 --atol 0.5 2> %t
// RUN: not %{run} --expect 2x3xf32=9,nan,15,19,26,33 --atol 1e9 2>> %t
// RUN: not %{run} --expect 6xf32=9,12,15,19,26,33 2>> %t
// RUN: not %{run} --expect %t.npy --expect %t.npy 2>> %t
// RUN: FileCheck %s --check-prefix=DIFFERS < %t
// DIFFERS: 'scores' differs from {{.*}}: 2 of 6 elements differ (atol 0.5, rtol 0); the worst, at [1, 1], is 26, expected 28
// DIFFERS: 1 of 6 elements differ {{.*}} is 12, expected nan
// DIFFERS: the shape is 2x3, expected 6
// DIFFERS: --expect is given 2 time(s), but 'main' has 1 result(s)
func.func @main(%x: tensor<?x2xf32>) -> (tensor<?x3xf32> {ref.name = "scores"}) {
  %w = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %y = ref.fully_connected %x, %w : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// RUN: ref-runner %s --entry scalars --input f32=1.5 --input i64=-7 \
// RUN:   --expect f32=3 --expect i64=-7
func.func @scalars(%a: f32, %b: index) -> (f32, index) {
  %sum = arith.addf %a, %a : f32
  return %sum, %b : f32, index
}
