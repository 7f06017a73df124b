"""Java, with a JDK. The compiler stays warm in a sandbox of its own, and never runs a program.

A Java program gets a new JVM for each test if it exits, closes a descriptor, leaves a daemon
thread, or names something that outlives a class loader, such as `setProperty` or `addShutdownHook`.
"""

import os
import re
import signal
import zipfile
from pathlib import Path

from scg.errors import EnvironmentFault
from scg.execution.languages.protocol import (
    BUILD_MEGABYTES,
    BUILD_SECONDS,
    Controls,
    Files,
    NotCompiled,
    ask,
    existing,
    source_bytes,
    tool,
)
from scg.execution.program import Program
from scg.execution.sandbox import launcher
from scg.execution.sandbox.launching import GIVEN, Command, Launcher

_PACKAGE = "default-jdk-headless"
_QUICK = (
    *("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xshare:auto", "-XX:-UsePerfData"),
    *("-XX:-UseContainerSupport", "-XX:+DisableAttachMechanism", "-Xlog:disable"),
    *("-XX:CompressedClassSpaceSize=128m", "-XX:ErrorFile=/dev/null", "-XX:ActiveProcessorCount=1"),
    *("-XX:+DisplayVMOutputToStderr", "-XX:-OmitStackTraceInFastThrow", "-Xms32m"),
    *("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US", "-Djava.io.tmpdir=."),
    "-Djava.security.egd=file:/dev/urandom",  # with no /dev/random it would spin for its seed
)
# A thread's stack counts in full, and programs ask for up to a gigabyte that they never touch.
_RUNTIME_MEGABYTES = 1400
_MANIFEST = "Manifest-Version: 1.0\nMain-Class: scg.Harness\nAdd-Opens: java.base/java.io\n"


class Java:
    compiles = True
    out_of_memory = rb"OutOfMemoryError|insufficient memory"
    controls = Controls(
        "class Control { int f(int x) { return x + 1; } }",
        "public class Control { public static void main(String[] a) {"
        " System.out.println(new java.util.Scanner(System.in).nextInt() + 1); } }",
    )

    def __init__(self) -> None:
        home = Path(tool("javac", "Java", _PACKAGE)).parents[1]
        if not (home / "release").is_file():  # it is a version manager's script
            said = ask(tool("java", "Java", _PACKAGE), "-XshowSettings:properties", "-version")
            home = Path(said.partition("java.home = ")[2].partition("\n")[0])
        try:
            release = (home / "release").read_text(errors="replace")
        except OSError as error:
            raise EnvironmentFault(f"{home} is not a JDK. Install {_PACKAGE}.") from error
        number = "".join(re.findall(r'(?m)^JAVA_VERSION="(.*)"', release))
        if int("0" + re.split(r"\D", number)[0]) < 11:
            raise EnvironmentFault(f"Java {number} is too old; 11 is needed. Install {_PACKAGE}.")
        self._home, self.version = home, f"JDK {number}"
        self.libraries: list[str] = []
        # Distributions keep the settings in /etc, behind links.
        links = [*home.glob("conf/**/*"), *home.glob("lib/*.cfg"), *home.glob("lib/security/*")]
        targets = [os.path.realpath(link) for link in links if link.is_symlink()]
        self.readable = existing([str(home), *targets])

    def make_kit(self, folder: Path) -> None:
        sources = sorted(Path(__file__).parent.glob("*.java"))
        quick = [f"-J{flag}" for flag in _QUICK[:2]]
        ask(self._home / "bin/javac", *quick, "-XDstringConcat=inline", "-d", folder, *sources)
        with zipfile.ZipFile(folder / "harness.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", _MANIFEST)
            for file in sorted(folder.glob("scg/*.class")):
                jar.write(file, f"scg/{file.name}")
                file.unlink()
        (folder / "scg").rmdir()

    def build(self, program: Program, kit: Path, compiler: Launcher) -> Files:
        command = self._java(kit, BUILD_MEGABYTES // 2, "compile")
        report = compiler.run(command, (BUILD_SECONDS,) * 3, text=source_bytes(program.source))
        if report.said == b".\n":
            return {"classes": report.printed}
        if report.said == b"refused\n":
            raise NotCompiled(report.printed.decode(errors="replace").strip())
        compiler.end_process()
        if report.said == b"exhausted\n" or report.how == launcher.PRINTED_TOO_MUCH:
            raise NotCompiled("the program is too large or too deeply nested for the compiler")
        if report.how == launcher.TIMED_OUT and report.seconds >= BUILD_SECONDS:
            raise NotCompiled(f"compiling took over {BUILD_SECONDS:g} s of CPU time")
        said = report.complaints.decode(errors="replace")[:300]
        killed = "was killed" if report.exit_code == -signal.SIGKILL else "failed"
        raise EnvironmentFault(
            f"The Java compiler {killed}, so no verdict was taken. {said}\n"
            "Run again to go on, or try `scg doctor`."
        )

    def command(self, program: Program, kit: Path, megabytes: int, seed: int) -> Command:
        return self._java(
            kit, megabytes, program.mode, f"{GIVEN}/classes", program.owner, program.entry
        )

    def _java(self, kit: Path, megabytes: int, *arguments: str) -> Command:
        java = [str(self._home / "bin/java"), *_QUICK, f"-Xmx{megabytes}m"]
        # Without /proc, the loader cannot find the library that lies beside the command.
        variables = {"LD_LIBRARY_PATH": str(self._home / "lib"), "LC_ALL": "C.UTF-8"}
        jar = ["-jar", str(kit / "harness.jar"), *arguments]
        return Command([*java, *jar], megabytes + _RUNTIME_MEGABYTES, 1024, 8, variables)


find = Java
