/** What scripts/build.ts puts into the page's script. */
declare const BUILD: {
  engineFile: string;
  engineBytes: number;
  /** The text of the worker's script. */
  worker: string;
  lessons: import("./scenario.ts").Lesson[];
};
