// Tensors of more than 2^31 elements index correctly.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: ref-compile %s --entry tall --input-shape 2097155x1024 -o tall.o --header tall.h
// RUN: ref-compile %s --entry tall --name tall_any -o tall_any.o --header tall_any.h
// RUN: ref-compile %s --entry outer_product -o outer_product.o --header outer_product.h
// RUN: ref-compile %s --entry outer_or -o outer_or.o --header outer_or.h
// RUN: %cc -I. %S/Inputs/huge-tensors.c tall.o tall_any.o outer_product.o outer_or.o -lm -o caller
// RUN: ./caller | FileCheck %s

!q = !quant.uniform<i8:f32, 1.0>

// CHECK: tall: 0 21
// CHECK: tall_any: 0 21
func.func @tall(%x: tensor<?x1024xf32>) -> tensor<?x1xf32> {
  %w = arith.constant dense<3.0> : tensor<1024x1xf32>
  %y = ref.fully_connected %x, %w : (tensor<?x1024xf32>, tensor<1024x1xf32>) -> tensor<?x1xf32>
  return %y : tensor<?x1xf32>
}

// CHECK: outer_product: 0 35
func.func @outer_product(%a: tensor<2097155x1x!q>, %b: tensor<1x1024x!q>) -> tensor<2097155x1024x!q> {
  %r = ref.batch_matmul %a, %b : (tensor<2097155x1x!q>, tensor<1x1024x!q>) -> tensor<2097155x1024x!q>
  return %r : tensor<2097155x1024x!q>
}

// CHECK: outer_or: 1 1
func.func @outer_or(%p: tensor<2097155x1xi1>, %q: tensor<1024xi1>) -> tensor<2097155x1024xi1> {
  %r = ref.logical_binary or %p, %q : (tensor<2097155x1xi1>, tensor<1024xi1>) -> tensor<2097155x1024xi1>
  return %r : tensor<2097155x1024xi1>
}
