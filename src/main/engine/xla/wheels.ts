// The Python wheels, which are zip files, that hold XLA's CUDA plugin and NVIDIA's libraries for Linux on x86-64.

export interface Wheel {
  fileName: string;
  sha256: string;
  byteCount: number;
}

/** The plugin, and then the packages of the extra `with-cuda` of jax-cuda13-plugin. */
export const CUDA_WHEELS: Wheel[] = [
  {
    fileName: 'jax_cuda13_pjrt-0.12.2-py3-none-manylinux_2_27_x86_64.whl',
    sha256: 'dccd21849a3cf26779f8b5077fb42e08213fcd846191e349da3ce400de18dc1a',
    byteCount: 156521924,
  },
  {
    fileName: 'nvidia_cublas-13.11.0.59-py3-none-manylinux1_x86_64.manylinux_2_5_x86_64.whl',
    sha256: 'f174229685d908a1c98313d1ac6c9acb7e5072d6c8c3830c237deb8ea3789ad8',
    byteCount: 401110711,
  },
  {
    fileName: 'nvidia_cuda_cupti-13.5.76-py3-none-manylinux_2_26_x86_64.whl',
    sha256: '443617781b1f25474f1d7f0c48898cddc13a357f7b64f4ee7e003f2d2d8c97ec',
    byteCount: 12882078,
  },
  {
    fileName: 'nvidia_cuda_nvcc-13.5.79.post1-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl',
    sha256: 'f798d20ae5a3684b4dd08b4d38e72c284023d21c2c99fee5917d02268e81fd6d',
    byteCount: 47811623,
  },
  {
    fileName: 'nvidia_cuda_runtime-13.5.76-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl',
    sha256: '9b23c3a1cfd00e47ab730c5f74c5ae75521feb803bf4e65b7870e8b6bbff5f13',
    byteCount: 2510506,
  },
  {
    fileName: 'nvidia_cudnn_cu13-9.30.0.48-py3-none-manylinux_2_27_x86_64.whl',
    sha256: '542e0c8915490ee2e378d3eb7526119c236535e61c1d6d483d62e4533a8282c6',
    byteCount: 500255189,
  },
  {
    fileName: 'nvidia_cufft-12.5.0.65-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl',
    sha256: 'f56d38bf5c3bd3cb31328384f4070700fd145cce6e62efc3e39f587855cae4bc',
    byteCount: 166236846,
  },
  {
    fileName: 'nvidia_cusolver-12.4.2.4-py3-none-manylinux_2_27_x86_64.whl',
    sha256: '5b075a1aa41e30440dda18ff16aa7064f75189a91128dba7ce8aeba5f95e8dbf',
    byteCount: 255833394,
  },
  {
    fileName: 'nvidia_cusparse-12.9.8.2-py3-none-manylinux_2_24_x86_64.whl',
    sha256: '8317dda0eb5c069c6b1617a7e26ef65f6fff84e92a8303a022827f3dc383dd82',
    byteCount: 117668427,
  },
  {
    fileName: 'nvidia_nccl_cu13-2.32.7-py3-none-manylinux_2_27_x86_64.whl',
    sha256: 'aeb74cd018c1825f5bd5a7c3420a288c648001368b85ac3c5569aa4e7658d4ca',
    byteCount: 206591681,
  },
  {
    fileName: 'nvidia_nvjitlink-13.5.79-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl',
    sha256: 'a5921ccc7a3b110952e60bfac6b4886d296f526d51c07beeef7e51113651dcf0',
    byteCount: 47296552,
  },
  {
    fileName: 'nvidia_cuda_nvrtc-13.5.79-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl',
    sha256: '6aa9dc4ff34175ec50027965859672e10adeab03aecf8b1cf67ca37b2764b313',
    byteCount: 58985366,
  },
  {
    fileName: 'nvidia_nvshmem_cu13-3.9.1-py3-none-manylinux_2_27_x86_64.whl',
    sha256: 'a311a0e5d0482bef9dd476285e46f79e06a8bf22a7a96e3da969d557f1467aad',
    byteCount: 471598812,
  },
  {
    fileName: 'nvidia_nvvm-13.5.79-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl',
    sha256: '6344a46b0d656b8a895ccce0e6e8d0d367b323dccaa6d8c3b0018d6d06c7caa9',
    byteCount: 76376414,
  },
];
