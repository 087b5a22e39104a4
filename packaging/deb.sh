#!/bin/sh
# Makes the Debian package of a finished build, in the folder OUT. It needs no root.
#
#   sh packaging/deb.sh BUILD OUT
set -eu
umask 022
here=$(cd "$(dirname "$0")" && pwd)
build=$1
out=$2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/debian/tellus # where dpkg-shlibdeps expects it
control=$root/DEBIAN

lay_out() {
    DESTDIR=$root cmake --install "$build" --prefix /usr >/dev/null
    if [ ! -e "$root/usr/share/tellus/web/tellus.js" ]; then
        echo "$build has no web client, so it cannot be packaged; \`make package\` builds it" >&2
        exit 1
    fi
    find "$root/usr/lib" -type f -name '*.a' -exec strip -D --strip-debug -R .comment {} +
    find "$root/usr/lib" -type f -name '*.so.*' -exec strip --strip-unneeded -R .comment {} +
    strip -R .comment "$root/usr/bin/tellus"
    gzip -9n "$root/usr/share/man/man1/tellus.1"
    (cd "$root/usr/share/doc/tellus" && mv LICENSE copyright && ln -s copyright LICENSE)
    sh "$here/notices.sh" deb >"$root/usr/share/doc/tellus/NOTICES"
    install -D -m 600 "$root/usr/share/tellus/tellus.conf" "$root/etc/tellus/tellus.conf"
}

list_dependencies() (
    cd "$scratch"
    : >debian/control
    find "$root/usr/bin" "$root/usr/lib" -type f \( -name tellus -o -name '*.so.*' \) \
        -exec dpkg-shlibdeps -O --warnings=0 {} + >found
    sed 's/^shlibs:Depends=//' found
)

describe() {
    depends=$(list_dependencies)
    maintainer=${DEBFULLNAME:-The Tellus authors}${DEBEMAIL:+ <$DEBEMAIL>}
    size=$(du -sk --apparent-size "$root" | cut -f 1)
    {
        printf '%s\n' "Package: tellus" "Version: $version" "Architecture: $architecture" \
            "Maintainer: $maintainer" "Installed-Size: $size" \
            "Depends: $depends, libwebsockets-evlib-uv" # which is loaded at run time
        cat "$here/debian/control"
    } >"$control/control"
    find "$root/usr/lib" -type l -name '*.so.*' -printf '%f\n' | sort |
        sed "s/\.so\./ /; s/\$/ tellus (>= $version)/" >"$control/shlibs"
    (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$control/md5sums"
    echo /etc/tellus/tellus.conf >"$control/conffiles"
    echo activate-noawait ldconfig >"$control/triggers"
    for script in postinst prerm postrm; do
        install "$here/debian/$script" "$control"
    done
}

version=$("$build/tellus" --version)
version=${version#tellus }
architecture=$(dpkg --print-architecture)
package=$out/tellus_${version}_$architecture.deb

mkdir -p "$control" "$out"
lay_out
describe
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Made $package"
