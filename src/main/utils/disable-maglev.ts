// Every process that computes imports this first. Node 24's mid-tier compiler, Maglev, intermittently assigned one image's scores
// to the previous image: in 8 of 330 runs of the metrics on a loaded machine, and in none with Maglev disabled.
import { setFlagsFromString } from 'node:v8';

setFlagsFromString('--no-maglev');
