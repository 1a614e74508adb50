#!/usr/bin/env bash
# check_fresh_debian.sh FOLDER makes a Debian 12 root there. In it, it builds the committed sources for
# the CPU alone while no GPU package exists, and then runs the README's two commands. Needs root.
# The root shares this user's caches of compiled code, which spares half an hour.
source "$(dirname "$0")/setup.sh"

root=$(realpath -m "${1:?name a folder for the root}")
install_packages debootstrap git
step "Making the root"
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
debootstrap --variant=minbase --include=ca-certificates bookworm "$root" "$mirror"
# It reaches packages as this machine does.
rm -f "$root/etc/apt/sources.list"
for file in /etc/apt/{sources.list,sources.list.d,apt.conf.d} /etc/{hosts,resolv.conf,pip.conf} \
  /usr/local/share/ca-certificates; do
  [[ ! -e $file ]] || cp -rLT "$file" "$root$file"
done
git clone -q . "$root$PWD" # The compiler's cache goes by the path.
mkdir -p "$user_cache"/{ccache,pocl,mesa_shader_cache} \
  "$root"/root/.cache/{ccache,pocl,mesa_shader_cache}

inside() {
  root=$root user_cache=$user_cache unshare --mount bash -ec '
    for each in proc sys dev; do mount --rbind /$each "$root/$each"; done
    for each in ccache pocl mesa_shader_cache; do
      mount --bind "$user_cache/$each" "$root/root/.cache/$each"
    done
    chroot "$root" env -i PATH=/usr/sbin:/usr/bin HOME=/root bash -ec "cd $PWD; $0"' "$1"
}

inside update-ca-certificates

step "For the CPU alone"
inside 'apt-get -q update
  apt-get -qy install --no-install-recommends g++ cmake ninja-build ccache libfmt-dev libhwy-dev \
    libprotozero-dev libcli11-dev nlohmann-json3-dev
  export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
  cmake --preset release -DTERCET_OPENCL=OFF -DTERCET_VULKAN=OFF -DTERCET_TESTS=OFF
  cmake --build build --parallel $(nproc)
  build/bin/tercet conform --filter "sin/*"
  rm -r build'
inside scripts/quickstart.sh
inside scripts/test.sh
step "Both commands work"
