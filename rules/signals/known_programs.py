"""Real programs. When one of these is not found, the image lacks it; the agent did not make it up."""

import re

from rules.calls.vocabulary import PROGRAMS

_LISTED = """
    sudo su doas bash sh zsh dash fish csh tcsh ksh busybox screen tmux expect script timeout watch parallel
    xargs nohup setsid stdbuf nice ionice taskset chroot unshare nsenter flock at cron crond crontab logger
    kill pkill killall pmap vmstat iostat mpstat sar iotop dmidecode sysctl modprobe mount umount losetup
    fdisk sfdisk gdisk parted blkid mkfs fsck e2fsck debugfs dumpe2fs tune2fs useradd adduser usermod
    groupadd passwd chpasswd systemctl service supervisorctl supervisord start-stop-daemon
    update-alternatives ldconfig inotifywait envsubst getconf getcap setcap locale-gen tput bc dc cal factor
    numfmt pv uuidgen units emacs nvim pico ex view most colordiff wdiff vimdiff diffstat hexedit hexyl bvi
    ack-grep ripgrep fzf ncdu curl wget aria2c axel http httpie lynx w3m links ftp lftp sftp scp ssh sshd
    sshpass ssh-keygen ssh-keyscan ssh-agent ssh-add telnet nc ncat netcat socat nmap ping traceroute mtr
    dig nslookup host whois arp route ip iptables nft ufw brctl ethtool tcpdump tshark wireshark ab wrk hey
    grpcurl websocat websockify mail mailx sendmail postfix postconf postmap mutt swaks mailman dovecot
    nginx apache apachectl httpd caddy haproxy apt apt-get apt-file aptitude add-apt-repository dpkg
    dpkg-source dpkg-deb dpkg-buildpackage rpm yum dnf apk pacman zypper brew snap nix port python py pypy
    pip pipx pipenv uv uvx poetry pdm hatch conda mamba micromamba pyenv virtualenv ipython jupyter pytest
    py.test tox nox nosetests coverage flake8 pylint pyflakes pycodestyle ruff black isort mypy pyright
    autopep8 yapf bandit pre-commit cython cythonize f2py twine sphinx-build mkdocs django-admin flask
    uvicorn gunicorn celery alembic streamlit huggingface-cli hf torchrun tensorboard mlflow dbt py-spy
    python-config pypi-server playwright scrapy yt-dlp youtube-dl whisper fasttext gdown kaggle node nodejs
    npm npx yarn pnpm bun deno nvm tsc ts-node tsx eslint prettier jest mocha vitest webpack vite js qjs d8
    ruby irb gem bundle bundler rake rails rspec jekyll perl cpan cpanm php composer phpunit lua luajit
    luarocks tclsh wish R Rscript julia octave matlab gnuplot sage maxima gp stata sas java javac jar javap
    jshell mvn gradle ant kotlin kotlinc scala scalac sbt groovy clojure lein spark-submit dotnet mono mcs
    csc pwsh powershell swift swiftc dart flutter go gofmt golangci-lint rustc cargo rustup rustfmt zig nim
    ghc ghci runghc cabal stack ocaml ocamlc ocamlopt ocamlfind opam dune menhir coqc coqtop rocq lean lake
    elan agda isabelle erl erlc elixir mix racket guile scheme mit-scheme chicken csi sbcl clisp swipl
    gprolog cobc cobcrun gfortran f77 f95 gnat fpc gforth pmars z3 cvc minisat glpsol cbc cc c++ gcc g++ cpp
    clang clang++ clang-format clang-tidy tcc ccomp musl-gcc nvcc mpicc mpirun mpiexec as ld lld llc lli opt
    llvm-config llvm-objdump llvm-link nasm yasm ar ranlib strip size objcopy addr2line c++filt gcov lcov
    genhtml gcovr gprof make gmake cmake ctest ninja meson bazel scons autoconf automake autoreconf aclocal
    libtool libtoolize m4 bison yacc flex lex swig protoc antlr ccache cppcheck ctags cloc doxygen gdb lldb
    strace ltrace perf valgrind hyperfine patchelf checksec r2 radare2 rizin ghidra ndisasm upx shellcheck
    shfmt bats yamllint jsonlint xmllint xsltproc xmlstarlet tidy html2text csvtool csvcut csvlook mlr
    datamash emcc wasmtime iverilog verilator yosys git git-lfs git-filter-repo gh hg svn cvs bfg gitleaks
    trufflehog docker docker-compose podman buildah kubectl helm kind minikube terraform ansible
    ansible-playbook vagrant aws gcloud gsutil az rclone qemu qemu-img qemu-nbd virsh kvm wine dosbox
    vncviewer vncdo vncdotool vncsnapshot Xvfb xvfb-run xdotool xdg-open xclip chromium chromium-browser
    chrome google-chrome firefox chromedriver code sqlite psql pg_ctl pg_dump pg_isready postgres mysql
    mysqld mariadb mongo mongod mongosh redis-cli redis-server duckdb clickhouse sqlcmd arq sparql rapper
    roqet riot openssl gpg age keytool certbot john hashcat zip2john 7z2john 7zr 7zz p7zip rar lz4 lzma
    brotli pigz cpio bsdtar cabextract isoinfo genisoimage mkisofs xorriso mdir mcopy binwalk foremost
    scalpel photorec testdisk extundelete fls icat mmls steghide zsteg exiftool crc32 base32 uudecode
    convert magick identify mogrify montage display compare gm pngcheck pngtopnm pnmtopng optipng potrace
    rsvg-convert inkscape gimp dot tesseract gocr ocrad ocrmypdf zbarimg qrencode jp2a chafa img2txt feh eog
    ffmpeg ffprobe ffplay sox lame mediainfo mplayer mpv vlc espeak povray blender openscad pdftotext
    pdfinfo pdftoppm pdfimages pdftk qpdf mutool gs pandoc libreoffice soffice unoconv antiword ssconvert
    xlsx2csv wkhtmltopdf latex pdflatex xelatex lualatex latexmk bibtex tex kpsewhich groff aspell stockfish
    gnuchess samtools bcftools bedtools bwa blastn blastp seqkit primer3_core oligotm obabel h5dump runuser
    ssh-copy-id mailq postqueue newaliases createdb pg_ctlcluster pg_restore sqlfluff sqldiff uchardet enca
    pnmfile pamfile pngtopam ppmtojpeg pdf2txt pdfgrep docx2txt catdoc ddrescue gawk mawk zipinfo unrar-free
    lsusb mjpython nvprof ncu nsys pahole eu-readelf xsv qsv gron dasel tokei entr dialog whiptail figlet
    rlwrap unbuffer chronic ts ncdump gdalinfo ogr2ogr caffe ollama
"""
# A plain `sh` lacks these words of Bash.
_BUILT_IN = "[[ compgen declare disown let mapfile popd pushd readarray shopt time typeset"
_KNOWN = frozenset(f"{_LISTED} {_BUILT_IN}".split()) | PROGRAMS.keys()
# Tools of one harness or another, which no image has.
HARNESS_COMMANDS = frozenset({
    "apply_patch", "applypatch", "str_replace_editor", "submit", "create", "edit", "insert", "goto",
    "scroll_up", "scroll_down", "find_file", "search_dir", "search_file",
})  # fmt: skip
_FAMILY = re.compile(r"qemu-[\w-]+|mkfs\.\w+|llvm-\w+|[\w-]+-(?:linux|elf|eabi|mingw32)-[\w+-]+")
_VERSION = re.compile(r"-?\d[\d.]*(?=$|-config$)")
_SYSTEM_FOLDERS = ("", "/bin", "/sbin", "/usr/bin", "/usr/sbin")


def well_known(program: str) -> bool:
    """By its name, with or without a version. A path outside the system's folders is an assumption."""
    folder, _, name = program.rpartition("/")
    if folder not in _SYSTEM_FOLDERS or name in HARNESS_COMMANDS or program == f"/{name}":
        return False
    return name in _KNOWN or _VERSION.sub("", name) in _KNOWN or bool(_FAMILY.fullmatch(name))
