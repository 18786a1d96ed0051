// The C interface, from C. The header needs nothing of LLVM's.
// RUN: %cc -std=c99 -pedantic -Werror -fsyntax-only -I %source/include %S/test-capi.c
// RUN: test-capi %s 2>&1 | FileCheck %s --match-full-lines

// CHECK:      error: 'absent.mlir': No such file or directory
// CHECK-NEXT: error: broken.mlir:1:1: {{.*}}
// CHECK-NEXT: entry product
// CHECK-NEXT:   a: type 11 of 4 bytes, shape -1 -1
// CHECK-NEXT:   input1: type 11 of 4 bytes, shape -1 2
// CHECK-NEXT:   result0: type 11 of 4 bytes, shape -1 2
func.func @product(%a: tensor<?x?xf32> {ref.name = "a"}, %b: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<?x?xf32>, tensor<?x2xf32>) -> tensor<?x2xf32> loc("layer")
  return %c : tensor<?x2xf32>
}

// CHECK-NEXT: entry quantized
// CHECK-NEXT:   input0: type 2 of 1 bytes, shape 3 2, axis 1 in [0, 255]: 0.5:1 0.25:2
func.func @quantized(%x: tensor<3x2x!quant.uniform<u8:f32:1, {0.5:1, 0.25:2}>>) {
  return
}

// CHECK-NEXT: error: {{.*}} there is no entry 'main'; choose one of 'product', 'quantized'
// CHECK-NEXT: error: layer: {{.*batch_matmul.*3.*4.*}}
// CHECK-NEXT: result 1x2: 22 28
// CHECK-NEXT: kernel layer: 12 operations
// CHECK-NEXT: error: result 0 is null
// CHECK-NEXT: entry product
// CHECK-NEXT:   a: type 11 of 4 bytes, shape 1 3
// CHECK-NEXT:   input1: type 11 of 4 bytes, shape 3 2
// CHECK-NEXT:   result0: type 11 of 4 bytes, shape 1 2
