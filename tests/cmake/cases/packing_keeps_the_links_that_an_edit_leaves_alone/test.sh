# Packing keeps each link's result in a file, so a file that is new shows a link.
# shellcheck shell=bash disable=SC2034,SC2154
new_cubins() { find "$out" -path '*/packed/*' -newer "$scratch/stamp" -exec grep -la '.symtab' {} + | wc -l; }
touch "$scratch/stamp"
configure
build
same "$(new_cubins)" 2

touch "$scratch/stamp"
sed -i 's/return 1/return 11/' first.cuh
build
rebuilt first@80
same "$(new_cubins)" 1

# What was kept gives the bytes of a build from nothing, also if it has been damaged.
cp "$(package demo)" "$scratch/kept"
find "$out" -path '*/packed/*' -type f -exec truncate -s -1 {} +
rm "$(package demo)"
build
cmp "$(package demo)" "$scratch/kept"
