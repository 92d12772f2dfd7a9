// Installs Likeness by four methods into a clean Debian 12 in a temporary directory, and runs the demo from each as an
// unprivileged user without a network. Requires root, debootstrap and micromamba. Arguments select among: deb tar.gz
// npm git.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { root } from '../helpers/workspace.ts';

const temporaryDirectory = mkdtempSync(join(tmpdir(), 'likeness-install-'));
const systemRoot = join(temporaryDirectory, 'debian');
const downloadDirectory = join(temporaryDirectory, 'downloads');
const enterScript = join(import.meta.dirname, 'enter');

const runProgram = (program: string, ...args: string[]) =>
  execFileSync(program, args, {
    cwd: downloadDirectory,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: 2 ** 28,
  }).trim();
const runAsUser = (user: string, script: string) =>
  runProgram(enterScript, systemRoot, user, 'allow', 'sh', '-euc', script);
const aptInstall = (packages: string) =>
  runAsUser('root', `DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${packages}`);
const memoize = <Result>(compute: () => Result) => {
  let cached: [Result] | undefined;
  return () => (cached ??= [compute()])[0];
};

/** Returns `unshare` arguments that run `command` with a display, in a network namespace that has only loopback. */
const buildOfflineArgs = (...command: string[]) => [
  '--net',
  'sh',
  '-euc',
  'ip link set lo up; exec "$@"',
  'sh',
  'xvfb-run',
  '-a',
  '-s',
  '-screen 0 1600x1000x24 -ac -nolisten unix',
  ...command,
];

function runDemo(user: string, namespaces: 'allow' | 'refuse') {
  const playwright = [
    process.execPath,
    join(root, 'node_modules/@playwright/test/cli.js'),
    'test',
    '-c',
    import.meta.dirname,
  ];
  const LIKENESS_COMMAND = JSON.stringify([enterScript, systemRoot, user, namespaces, 'likeness']);
  execFileSync('unshare', buildOfflineArgs(...playwright), {
    stdio: 'inherit',
    env: { ...process.env, LIKENESS_COMMAND },
  });
}

function expectRegistered(user: string) {
  assert.match(
    runAsUser(user, 'echo > ~/a.likeness; gio info -a standard::content-type ~/a.likeness'),
    /application\/x-likeness/,
  );
  assert.match(runAsUser(user, 'gio mime application/x-likeness'), /^Default application.*: likeness\.desktop/);
}

const buildPackages = memoize(() => {
  const [, tarball, deb] = runProgram(process.execPath, join(root, 'scripts/package.ts'), downloadDirectory).split(
    '\n',
  );
  return { tarball: basename(tarball), deb: basename(deb) };
});

/** Installs the README's prerequisites: Node 26, a compiler and micromamba. */
const installPrerequisites = memoize(() => {
  aptInstall('g++ git ca-certificates libgtk-3-0 libnss3 libasound2 libgbm1 libx11-xcb1');
  for (const file of ['/etc/ssl/certs/ca-certificates.crt', runProgram('sh', '-c', 'command -v micromamba')])
    cpSync(file, join(systemRoot, file.endsWith('.crt') ? file : '/usr/local/bin/micromamba'), { dereference: true });
  runAsUser('root', 'micromamba create -y -q -p /opt/node -c conda-forge nodejs=26');
});

const INSTALLERS: Record<string, (user: string) => void> = {
  deb(user) {
    // Nothing else is installed yet, so the package's Depends field must be complete.
    aptInstall(`./${buildPackages().deb} libglib2.0-bin`);
    assert.equal(runAsUser(user, 'for tool in node g++ python3 micromamba; do command -v $tool || true; done'), '');
    expectRegistered(user);
    runDemo(user, 'refuse');
    runAsUser('root', 'dpkg --purge likeness');
    assert.equal(runAsUser('root', 'find /opt/likeness /usr -iname "*likeness*" 2>/dev/null || true'), '');
  },

  'tar.gz'(user) {
    aptInstall('libatomic1 libgtk-3-0 libnss3 libasound2 libgbm1 libx11-xcb1 libglib2.0-bin desktop-file-utils');
    runAsUser(
      user,
      `mkdir ~/"My programs"; cd ~/"My programs"; tar -xf /work/${buildPackages().tarball}; likeness-*/register`,
    );
    expectRegistered(user);
    runDemo(user, 'allow');
    const sandboxFailure = spawnSync('unshare', buildOfflineArgs(enterScript, systemRoot, user, 'refuse', 'likeness'), {
      cwd: downloadDirectory,
      encoding: 'utf8',
      timeout: 60_000,
    });
    assert.equal(sandboxFailure.status, 1);
    assert.match(sandboxFailure.stdout + sandboxFailure.stderr, /sudo chmod 4755 '.*My programs.*chrome-sandbox'/);
    runAsUser(user, '~/"My programs"/likeness-*/register --remove');
    assert.equal(
      runAsUser(user, 'find ~/.local/bin ~/.local/share/applications ~/.local/share/mime -iname "*likeness*"'),
      '',
    );
  },

  npm(user) {
    installPrerequisites();
    const tarball = runProgram('npm', 'pack', '--silent', root);
    // Install as root, so that the user cannot write to npm's global directory.
    runAsUser('root', `npm install --global ./${tarball}`);
    runAsUser(user, 'likeness --set-up');
    runDemo(user, 'allow');
    runAsUser('root', 'npm uninstall --global likeness');
  },

  git(user) {
    installPrerequisites();
    runProgram('git', 'clone', '--quiet', '--bare', '--no-hardlinks', '--single-branch', root, 'likeness.git');
    runAsUser('root', `chown -R ${user} likeness.git`);
    runAsUser(user, 'npm install --global --prefix ~/.local git+file:///work/likeness.git');
    runAsUser(user, 'likeness --set-up');
    runDemo(user, 'allow');
  },
};

try {
  mkdirSync(downloadDirectory);
  console.log('Making a fresh Debian');
  runProgram('unshare', '--mount', 'debootstrap', '--variant=minbase', 'bookworm', systemRoot);
  mkdirSync(join(systemRoot, 'work'));
  cpSync('/etc/hosts', join(systemRoot, 'etc/hosts'));
  runAsUser('root', 'apt-get update');
  for (const method of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(INSTALLERS)) {
    console.log(`Installing from ${method}`);
    const user = `${method.replace('.', '')}-user`;
    runAsUser('root', `useradd --create-home ${user}`);
    INSTALLERS[method](user);
    console.log(`${method}: passed`);
  }
} finally {
  rmSync(temporaryDirectory, { recursive: true });
}
