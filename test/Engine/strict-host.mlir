// AddressSanitizer cannot start under a cap, or in an emulator.
// UNSUPPORTED: asan

// Far more threads than have room for their stacks.
// RUN: prlimit --as=2048000000 ref-runner %s --threads 256 --input 512x512xf32=1 \
// RUN:   --expect 512x512xf32=512

// Unlike Linux, the emulator refuses to map memory with a senseless protection.
// RUN: %if qemu-x86_64 && x86_64-host %{ qemu-x86_64 -cpu max %build/bin/ref-runner %s \
// RUN:   --input 2x2xf32=1 --expect 2x2xf32=2 %}

func.func @main(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = ref.batch_matmul %a, %a : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}
