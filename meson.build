project('anomcore', 'c', 'cython', meson_version: '>=1.3', default_options: ['buildtype=release'])

py = import('python').find_installation(pure: false)

add_project_arguments(
  '-Xboundscheck=' + (get_option('boundscheck') ? 'True' : 'False'),
  '-Xwraparound=False',
  '-Xcdivision=True',
  '-Xinitializedcheck=False',
  language: 'cython',
)

# No kernel reads errno or the floating-point flags, and keeping them right stops loops from using vector instructions.
add_project_arguments(
  meson.get_compiler('c').get_supported_arguments('-fno-math-errno', '-fno-trapping-math'),
  language: 'c',
)

kernels = [
  'advection', 'areas', 'background', 'bodies', 'chains', 'contents', 'figures', 'flow', 'following', 'gibbs',
  'layers', 'leaps', 'likelihood', 'markov', 'maxima', 'parts', 'pose', 'resampling', 'review', 'scaling', 'search',
  'seeds', 'splatting', 'spots', 'things', 'vector',
]
foreach kernel : kernels
  py.extension_module(
    kernel,
    'src/anomcore' / kernel + '.pyx',
    include_directories: 'src/anomcore',
    limited_api: '3.11',
    subdir: 'anomcore',
    install: true,
  )
  py.install_sources('src/anomcore' / kernel + '.pyi', subdir: 'anomcore')
endforeach

py.install_sources('src/anomcore/__init__.py', 'src/anomcore/py.typed', subdir: 'anomcore')
install_subdir('src/anom', install_dir: py.get_install_dir())
