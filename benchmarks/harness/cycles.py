"""The cycles of a profile, by llvm-mca: with every load from the first-level cache, and every
branch foreseen."""

import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.emulator import Block, Core, Profile, instruction_count

LLVM_VERSION = 22
MODELLED_SHARE = 0.98
"""Of the instructions. The others are taken to cost as much as these do on average."""
ITERATIONS = 50


@dataclass(frozen=True)
class HotBlock:
    address: int
    count: int
    instructions: list[str]
    cycles: float
    """Of one pass."""


def is_branch(word: int) -> bool:
    return word & 0x1C000000 == 0x14000000 and word & 0xFF000000 != 0xD5000000


def is_loop(block: Block) -> bool:
    word = block.words[-1]
    if word & 0x7E000000 == 0x36000000:  # tbz, tbnz
        bits, offset = 14, word >> 5
    elif word & 0xFC000000 == 0x14000000:  # b
        bits, offset = 26, word
    elif word & 0xFF000000 == 0x54000000 or word & 0x7E000000 == 0x34000000:  # b.cond, cbz, cbnz
        bits, offset = 19, word >> 5
    else:
        return False
    return (offset + len(block.words) - 1) % (1 << bits) == 0


def join_cut_blocks(profile: Profile) -> Profile:
    """qemu also ends a block at the end of a page, which would hide that it is a loop."""
    joined = profile.copy()
    by_address = {block.address: block for block in profile}
    for first in sorted(profile, key=lambda block: block.address):
        block, count = first, joined.pop(first)
        while count and not is_branch(block.words[-1]) and block.end in by_address:
            rest = by_address[block.end]
            joined[rest] -= count
            block = Block(block.address, block.words + rest.words)
        joined[block] += count
    return +joined


def run_llvm(tool: str, text: str, *options: str) -> str:
    features = "-mattr=+dotprod,+fullfp16,+fp16fml,+lse,+rdm,+rcpc,+i8mm"
    command = [f"{tool}-{LLVM_VERSION}", features, *options]
    return subprocess.run(command, input=text, check=True, capture_output=True, text=True).stdout


def disassemble(blocks: Sequence[Block]) -> list[list[str]]:
    words = sorted({word for block in blocks for word in block.words})
    listed = "\n".join(" ".join(map(hex, word.to_bytes(4, "little"))) for word in words)
    lines = run_llvm("llvm-mc", listed, "-triple=aarch64", "--disassemble").splitlines()
    texts = dict(zip(words, (line for line in lines if ".text" not in line), strict=True))
    return [[texts[word].partition("//")[0].strip() for word in each.words] for each in blocks]


def hot_blocks(profile: Profile, core: Core) -> list[HotBlock]:
    """The dearest come first. A loop is simulated; any other block takes its throughput."""
    profile = join_cut_blocks(profile)
    left, blocks = MODELLED_SHARE * instruction_count(profile), []
    for block in sorted(profile, key=lambda block: -len(block.words) * profile[block]):
        if left > 0:
            blocks.append(block)
        left -= len(block.words) * profile[block]
    listings = disassemble(blocks)
    regions = ["\n".join(["# LLVM-MCA-BEGIN", *each, "# LLVM-MCA-END\n"]) for each in listings]
    options = ["-mtriple=aarch64", *core.model, f"-iterations={ITERATIONS}", "-call-latency=1"]
    options += ["-all-views=false", "-summary-view", "-skip-unsupported-instructions=lack-sched"]
    report = run_llvm("llvm-mca", "".join(regions), *options)
    figures = re.findall(
        r"Total Cycles:\s*(\d+).*?Block RThroughput:\s*([\d.]+)", report, re.DOTALL
    )
    hot = [
        HotBlock(
            block.address,
            profile[block],
            listing,
            int(total) / ITERATIONS if is_loop(block) else float(throughput),
        )
        for block, listing, (total, throughput) in zip(blocks, listings, figures, strict=True)
    ]
    return sorted(hot, key=lambda block: -block.cycles * block.count)


def total_cycles(profile: Profile, hot: Sequence[HotBlock]) -> float:
    modelled = sum(len(block.instructions) * block.count for block in hot)
    return sum(block.cycles * block.count for block in hot) * instruction_count(profile) / modelled


def modelled_cycles(profile: Profile, core: Core) -> float:
    return total_cycles(profile, hot_blocks(profile, core))


def listing_of(hot: Sequence[HotBlock], total: float) -> str:
    """A line for each block, with its commonest instructions, and then the first ten in full."""
    heads = []
    for block in hot:
        kinds = Counter(each.split()[0] for each in block.instructions).most_common(6)
        heads.append(
            f"{block.cycles * block.count / total:6.1%} {block.address:#x} {block.count:>9,} x "
            f"{block.cycles:5.1f} cycles, {len(block.instructions):3} instructions: "
            + ", ".join(f"{count} {kind}" for kind, count in kinds)
        )
    bodies = [
        "\n  ".join([head, *block.instructions])
        for head, block in zip(heads[:10], hot[:10], strict=True)
    ]
    return "\n\n".join(["\n".join(heads), *bodies]) + "\n"


def listed_cycles(profile: Profile, core: Core, listing: Path) -> float:
    """As modelled_cycles, and writes where they go."""
    hot = hot_blocks(profile, core)
    total = total_cycles(profile, hot)
    listing.parent.mkdir(parents=True, exist_ok=True)
    listing.write_text(listing_of(hot, total))
    return total
