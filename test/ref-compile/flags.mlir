// RUN: ref-compile %s -o - --emit ref --input-shape 3x2 | FileCheck %s --check-prefix=REF
// REF: func.func @main(%{{.*}}: tensor<3x2xf32>
// REF: ref.fully_connected

// What it prints runs, and keeps the layers' names.
// RUN: ref-compile %s -o - --emit ref | ref-runner - --input 1x2xf32=1,2 --expect 1x2xf32=7,10 \
// RUN:   --print-schedule | grep "^dense/1: "

// RUN: ref-compile %s -o - --emit llvm --name net --input-shape 3x2 | llvm-as | llvm-dis \
// RUN:   | FileCheck %s --check-prefix=LLVM
// LLVM-NOT: external
// LLVM:     define {{.*}}i32 @net(ptr

// RUN: ref-compile %s -o - --emit asm --triple aarch64-linux-gnu | FileCheck %s --check-prefix=ASM
// ASM: {{^}}model:

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{refuse} = not ref-compile %s -o model.o
// RUN: %{refuse} --name "a b" 2> %t.errors
// RUN: %{refuse} --name 1st 2>> %t.errors
// RUN: %{refuse} --name class 2>> %t.errors
// RUN: %{refuse} --name memcpy 2>> %t.errors
// RUN: %{refuse} --name close 2>> %t.errors
// RUN: %{refuse} --name time 2>> %t.errors
// RUN: %{refuse} --name select 2>> %t.errors
// RUN: %{refuse} --name rand 2>> %t.errors
// RUN: %{refuse} --name errno 2>> %t.errors
// RUN: %{refuse} --name stdout 2>> %t.errors
// RUN: %{refuse} --name fesetround 2>> %t.errors
// RUN: %{refuse} --name aio 2>> %t.errors
// RUN: %{refuse} --name assert 2>> %t.errors
// RUN: env CC=no-such-cc not ref-compile %s -o model.so 2>> %t.errors
// RUN: env CC=false not ref-compile %s -o libmodel.so.1 2>> %t.errors
// RUN: %{refuse} --mattr +abacus 2>> %t.errors
// RUN: %{refuse} --triple x86_64-linux-gnu --cpu haswell, 2>> %t.errors
// RUN: %{refuse} --triple x86_64-linux-gnu --cpu haswell,cortex-a76 2>> %t.errors
// RUN: %{refuse} --triple armv7-linux-gnueabihf --cpu cortex-a7,cortex-a15 2>> %t.errors
// RUN: %{refuse} --triple thumbv7m-none-eabihf --cpu cortex-m3 2>> %t.errors
// RUN: %{refuse} --triple riscv64-linux-gnu --cpu sifive-s51 2>> %t.errors
// RUN: %{refuse} --triple aarch64_be-linux-gnu 2>> %t.errors
// RUN: %{refuse} --triple abacus 2>> %t.errors
// RUN: %{refuse} --triple aarch64-linux-gnu --cpu haswell 2>> %t.errors
// RUN: %{refuse} --input-shape 3x3 2>> %t.errors
// RUN: %{refuse} --header missing/model.h 2>> %t.errors
// RUN: %{refuse} --header - > /dev/full 2>> %t.errors
// RUN: ls -A | count 0
// RUN: FileCheck %s < %t.errors
// CHECK: 'a b' is not an identifier
// CHECK: '1st' is not an identifier
// CHECK: 'class' is not an identifier
// CHECK: 'memcpy' is that of a library function or variable
// CHECK-COUNT-7: is that of a library function or variable
// CHECK: 'aio_error' is that of a library function
// CHECK: 'assert' is not an identifier
// CHECK: there is no 'no-such-cc'
// CHECK: 'false' cannot link the shared library
// CHECK: unknown feature 'abacus'
// CHECK: the list of CPUs has an empty name
// CHECK: unknown CPU 'cortex-a76'
// CHECK: can pick among several CPUs
// CHECK-COUNT-2: lacks the floating-point unit
// CHECK: is big-endian
// CHECK: unknown triple 'abacus'
// CHECK: unknown CPU 'haswell'
// CHECK: shape 3x3 does not fit ?x2
// CHECK: cannot write 'missing/model.h'
// CHECK: No space left on device
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %y = ref.fully_connected %x, %w : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32> loc("dense/1")
  return %y : tensor<?x2xf32>
}
